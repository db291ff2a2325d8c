import json

import pytest

from isotok.corpus import buffers
from tests.corpus.files import as_jsonl, read, refusal, save
from tests.helpers import corpora
from tests.helpers.command_line import call

RECORDS = corpora.records(12)
TEXTS = sorted(record["text"] for record in RECORDS)
LINES = as_jsonl(RECORDS, ensure_ascii=False).decode()
ARRAY = json.dumps(RECORDS, indent=1, ensure_ascii=False)

RESAVED = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CRLF twice": lambda text: text.replace("\n", "\r\r\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n\t\n"),
    "spaces round lines": lambda text: "  " + text.replace("\n", " \n  "),
    "no last newline": str.rstrip,
    "BOM": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "end of file mark": lambda text: text + "\x1a",
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize("text", [LINES, ARRAY], ids=["lines", "array"])
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_saved_again_gives_the_same_documents(tmp_path, change, text, name):
    found = read(save(tmp_path, name, RESAVED[change](text)), 700)
    assert (found.texts, found.faults) == (TEXTS, [])


@pytest.mark.parametrize(
    "text",
    [
        '{"text": "a"}\n\ufeff{"text": "b"}',
        '{\n  "text": "a"\n}\n{\n  "text": "b"\n}\n',
        '[{"text": "a"}]\n[{"text": "b"},]',
        '["a", "b"]',
        '"a"\n"b"\n',
        '{"text": ["a", "b"]}',
        '{"text": "a", "score": NaN}\n{"text": "b", "id": 1%s}\n' % ("0" * 5000),
    ],
    ids=range(7),
)
def test_other_shapes(tmp_path, text):
    assert read(save(tmp_path, "a.json", text)).texts == ["a", "b"]


@pytest.mark.parametrize("write", [as_jsonl, json.dumps])
def test_nested_fields_and_lists(tmp_path, write):
    rows = [
        {"messages": [{"role": "user", "content": "a"}, {"content": "b"}], "meta": {"n": 1}},
        {"messages": [], "meta": {"n": 1}},
        {"messages": [{"content": ["c", "d"]}], "meta": {"n": True}},
        {"messages.content": "e"},
    ]
    found = read(save(tmp_path, "a.json", write(rows)), field="messages.content", group_by="meta.n")
    assert set(found.documents) == {("1", "a"), ("1", "b"), ("true", "c"), ("true", "d"), ("", "e")}


@pytest.mark.parametrize("write", [as_jsonl, json.dumps])
@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_a_field_that_no_record_has_is_refused_with_those_there_are(tmp_path, write, on_error):
    path = save(tmp_path, "a.json", write([{"id": 1, "doc": {"body": "a"}}, {"url": "b"}]))
    assert "no field 'text'. Its fields are: id, doc.body, url." in refusal(path, on_error=on_error)
    assert "Set `group_by` to one" in refusal(path, field="url", group_by="lang", on_error=on_error)


def test_the_fields_of_a_long_first_record_are_checked_without_python(tmp_path, monkeypatch):
    text = "b\n" * 100_000
    path = save(tmp_path, "a.jsonl", as_jsonl([{"text": text, "lang": "en"}]))
    assert "Its fields are: text, lang." in refusal(path, field="body")
    assert "Set `group_by` to one" in refusal(path, group_by="language")
    monkeypatch.delattr("isotok.corpus.formats.json_lines.parse_line")
    assert read(path, group_by="lang").texts == [text]


def test_a_field_that_is_not_text_is_explained(tmp_path):
    path = save(tmp_path, "a.jsonl", as_jsonl([{"text": 5, "doc": {"body": "a"}}]))
    assert "line 1: 'text' is not text (it is 5)" in refusal(path)
    assert "it has the fields body" in refusal(path, field="doc")


def test_null_text_is_skipped_counted_and_reported(tmp_path):
    path = save(tmp_path, "a.jsonl", as_jsonl({"text": t} for t in (None, "a b", None, "")))
    warned = call("train", "--corpus", path, "--vocab-size", 259, "-o", tmp_path / "out").err
    assert f"Skipped 2: text that is null or missing (first in {path}, line 1)" in warned
    (source,) = json.loads((tmp_path / "out/run.json").read_text())["inputs"]
    assert source["skipped"] == {"text that is null or missing": 2}
    assert "faults" not in source


def test_faults_around_long_lines_keep_their_numbers(tmp_path):
    good, cut = json.dumps({"text": "b\n" * 400_000}), '{"text": "' + "b" * 1_100_000
    lines = [good, '{"text": "a"}', "{", cut, "{", good, "{"]
    found = read(save(tmp_path, "a.jsonl", "\n".join(lines)), on_error="skip")
    assert [line for line, _ in found.faults] == [3, 4, 5, 7]
    assert found.texts == ["a", *["b\n" * 400_000] * 2]


def test_a_line_longer_than_a_batch(tmp_path):
    texts = ["a", "b\n" * 1_000_000, "c"]
    assert (
        read(save(tmp_path, "a.jsonl", as_jsonl({"text": text} for text in texts))).texts == texts
    )


@pytest.mark.parametrize("block", [5, 64, 1000])
def test_an_array_is_streamed(tmp_path, monkeypatch, block):
    monkeypatch.setattr(buffers, "BATCH_BYTES", block)
    rows = [record | {"n": -1.5e10, "ok": False} for record in RECORDS]
    assert read(save(tmp_path, "a.json", json.dumps(rows))).texts == TEXTS


def test_faults_in_an_array(tmp_path):
    path = save(tmp_path, "a.json", b'[\n{"text": "a"},\n{"text": "\xff"},\n{"text": 1}\n]')
    assert refusal(path).startswith(f"{path}, line 3: 0xFF")
    assert read(path, on_error="skip").faults == [(3, "skipped"), (4, "skipped")]
    assert read(path, on_error="replace").texts == ["a", "\ufffd"]
    for end in (-1, -2, -40, len(ARRAY) // 2):
        assert "cut short" in refusal(save(tmp_path, "a.json", ARRAY[:end]), on_error="skip")
    path = save(tmp_path, "a.json", '[\n"a"\n"b"]')
    assert "line 3: not valid JSON (expecting ',' or ']')" in refusal(path)
