import json
import random

import numpy as np
import pytest

from isotok.common.strings import Strings
from isotok.corpus import buffers
from isotok.corpus.formats import json_lines
from tests.corpus.files import WHOLE, as_jsonl, read, refusal, save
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
    assert [(fault["file"], fault["line"]) for fault in source["faults"]] == [
        (str(path), 1),
        (str(path), 3),
    ]


@pytest.mark.parametrize("shard_size", [10, WHOLE])
@pytest.mark.parametrize(
    ("line", "cause", "mended"),
    [
        (rb'{"text": "x\ud83dy"}', r"lone surrogate \ud83d", ["x\ufffdy"]),
        (rb'{"text": "x\ude00y"}', r"lone surrogate \ude00", ["x\ufffdy"]),
        (b'{"text": "x\xffy"}', "0xFF at byte offset 26", ["x\ufffdy"]),
        (b'{"text": "cu', "may be cut short", []),
        (b'{"text": "x"}{"text": "y"}', "extra data, column 14", []),
    ],
)
def test_a_bad_line_is_placed_and_follows_on_error(tmp_path, line, cause, mended, shard_size):
    path = save(tmp_path, "a.jsonl", b'{"text": "a"}\n\n' + line)
    message = refusal(path, shard_size=shard_size)
    assert message.startswith(f"{path}, line 3: ") and cause in message and "on_error" in message
    skipped, replaced = (read(path, shard_size, on_error=mode) for mode in ("skip", "replace"))
    assert (skipped.texts, skipped.faults) == (["a"], [(3, "skipped")])
    assert replaced.texts == ["a", *mended]
    assert replaced.faults == [(3, "replaced" if mended else "skipped")]


_VALUES = [
    *['"plain"', '"é\\n\\u00e9"', '"\\ud83d\\ude00"', '"\\u0000"', '""', '"en"'] * 6,
    *[
        '"\\ud83d"',
        '"\\udc00"',
        '"\\ud83d\\u0041"',
        '"\\x"',
        '"\t"',
        '"\x7f"',
        '"\0"',
        '"2020-01-01"',
    ],
    *["null", "true", "7", "-0", "07", "1.0", "1.", "1e999", "9" * 30, "9" * 5000, "+1", "1e"],
    *[
        "NaN",
        "-NaN",
        "Infinity",
        "-Infinity",
        "Inf",
        "-Inf",
        "nan",
        "null0",
        "None",
        "'a'",
        "/**/1",
        "\f1",
    ],
    *["0", "-7", "1E+2", "-0.5e-1", "-", "false", '["x", ["y"]]', '{"\\u0062": "x"}'],
    *["[]", '["x", null]', "[1,]", "{}", '{"b": "x"}', '[{"b": "x"}, {}]', '{"b": 1, "b": "x"}'],
    *["[" * depth + "]" * depth for depth in (90, 127, 128, 2000)],
]
_SCRAPS = [*'{}[]:,"\\ 01-+.eEu', '"k":', '"s"', "true", "null", "NaN", "Infinity", "12"]


@pytest.mark.parametrize(
    ("field", "group", "on_error"),
    [("text", '"en"', "replace"), ("a.b", "1", "replace"), ("text", "true", "skip")],
)
def test_a_line_means_the_same_to_the_fast_parser_and_the_slow(
    tmp_path, monkeypatch, field, group, on_error
):
    first = f'{{"text": "first", "a": {{"b": "first"}}, "g": {group}}}'
    shapes = ['"text": %s', '"a": {"b": %s}', '"a": %s', '"a.b": %s', '"g": %s', '"other": %s']
    lines = [first]
    for value in dict.fromkeys(_VALUES):
        for shape in shapes:
            lines += [f"{{{shape % value}}}", f"{first[:-1]}, {shape % value}}}"]
        lines.append(f'{{"text": "t", "a": {{"b": "t"}}, "g": {value}}}')
        lines.append(f'{{"text": "{"long " * 9}", "a": {{"b": {value}}}, "other": {value}}}')
        lines.append(f'{{"text": {value.replace(chr(34), chr(34) + "long " * 9, 1)}, "g": "g"}}')
    dice = random.Random(field + group)
    for _ in range(3000):
        value = "".join(dice.choices(_SCRAPS, k=dice.randint(1, 4)))
        lines.append(f'{first[:-1]}, "other": {dice.choice(["%s", "[%s]", "{%s}"]) % value}}}')
    path = save(tmp_path, "a.jsonl", "\n".join(lines))
    options = {"field": field, "group_by": "g", "on_error": on_error}
    fast = read(path, **options)
    nothing = (Strings.of([]), np.empty(0, np.int64))
    monkeypatch.setattr(json_lines, "_strings_at", lambda *_, **__: nothing)
    slow = read(path, **options)
    assert [lines[line - 1][:99] for line, _ in set(fast.faults) ^ set(slow.faults)] == []
    assert fast.report.summary() == slow.report.summary()
    assert sorted(fast.documents) == sorted(slow.documents)
    assert len(slow.documents) > 10 and len(slow.faults) > 100


@pytest.mark.parametrize("on_error", ["skip", "replace"])
def test_faults_are_the_same_wherever_shards_end(tmp_path, on_error):
    dice = random.Random(3)
    odd = [b"", b"{", b'"a"}', b"\xff", b'{"text": "\xc3"}', b'{"text":', b'{"text": "x"} 1']
    lines = [f'{{"text": {value}}}'.encode() for value in dice.choices(_VALUES[:50], k=100)] + odd
    dice.shuffle(lines)
    path = save(tmp_path, "a.jsonl", b'{"text": "a"}\n' + b"\n".join(lines))
    whole = read(path, on_error=on_error)
    assert len(whole.faults) > 10
    for shard_size in (13, 100, 1000):
        cut = read(path, shard_size, on_error=on_error)
        assert (cut.documents, cut.report.summary()) == (whole.documents, whole.report.summary())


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
