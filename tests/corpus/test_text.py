import codecs
import gzip
import random
import re

import pytest

import isotok
from isotok.corpus import buffers
from tests.corpus.files import WHOLE, read, refusal, save
from tests.helpers import corpora

TEXT = "\n".join(corpora.documents(40))
BOM = codecs.BOM_UTF8


def naive(data, unit, on_error, newlines):
    """The documents of a UTF-8 file, and the lines that have faults."""
    lines, faults = [], []
    for number, line in enumerate(re.findall(rb"[^\n]*\n|[^\n]+", data.removeprefix(BOM)), 1):
        text = line.decode(errors="replace")
        bad = text.count("\ufffd")
        faults += [number] * (min(bad, 1) if on_error == "skip" else bad)
        if not bad or on_error == "replace":
            lines.append(text)
    bare = [re.sub(r"\r?\n", "", line) for line in lines]
    marked = "\n".join(line if line.strip(" \t\r") else "" for line in bare)
    documents = {
        "document": ["".join(lines)],
        "line": bare,
        "paragraph": re.split(r"\n\n+", marked.strip("\n")),
    }[unit]
    if newlines == "lf":
        documents = [re.sub(r"\r\n?", "\n", text) for text in documents]
    return sorted(filter(None, documents)), faults


@pytest.mark.parametrize("newlines", ["keep", "lf"])
@pytest.mark.parametrize("on_error", ["fail", "skip", "replace"])
@pytest.mark.parametrize("unit", ["document", "paragraph", "line"])
def test_random_files_are_read_as_the_naive_reader_does(
    tmp_path, monkeypatch, unit, on_error, newlines
):
    dice = random.Random(f"{unit} {on_error} {newlines}")
    good = [b"ab", b" c", b" de", b" ", b"\t", b"\n", b"\n", b"\r\n", b"\r", BOM, "é😀".encode()]
    bad = [b"\xff", b"\xe2\x82 "] * (on_error != "fail")
    for _ in range(12):
        parts = dice.choices(good * 12 + bad, k=dice.choice([3, 30, 400]))
        data = dice.choice([b"", BOM]) + b"\n" + b"".join(parts)
        path = save(tmp_path, "a.txt", data)
        texts, faults = naive(data, unit, on_error, newlines)
        for shard_size, block in [(WHOLE, 1 << 20), (WHOLE, 16), (7, 64), (150, 32)]:
            monkeypatch.setattr(buffers, "BATCH_BYTES", block)
            found = read(path, shard_size, unit=unit, on_error=on_error, newlines=newlines)
            assert found.texts == texts
            assert [line for line, _ in found.faults] == faults
            assert found.report.documents.total() == len(texts)


@pytest.mark.parametrize("preset", ["gpt2", "llama3", "bert", "llama2"])
@pytest.mark.parametrize("text", ["a:\n\n\n    b\n" * 20, TEXT], ids=["newlines", "scripts"])
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_a_file_cut_into_shards_trains_as_one_document(tmp_path, preset, text):
    def train(corpus, **run):
        keys = {"preset": preset, "vocab_size": 900, "on_shortfall": "pad", "run": run}
        isotok.train(keys, corpus=corpus, output=tmp_path / "o")
        return (tmp_path / "o/manifest.json").read_bytes()

    path, whole = save(tmp_path, "a.txt", text), train([{"data": [text]}])
    for shard_size in (len(text) // 20, 1500, WHOLE):
        assert train(path, shard_size=shard_size) == whole


@pytest.mark.parametrize("shard_size", [4, WHOLE])
@pytest.mark.parametrize("unit", ["document", "paragraph", "line"])
def test_a_bad_byte_is_placed(tmp_path, unit, shard_size):
    path = save(tmp_path, "a.txt", b"ab\nc\xffd\n")
    message = refusal(path, unit=unit, shard_size=shard_size)
    assert message.startswith(f"{path}, line 2: 0xFF at byte offset 4 ")
    assert "`on_error`" in message and "`encoding`" in message


def test_a_bad_byte_deep_in_a_file_is_placed_from_its_start(tmp_path):
    data = TEXT.encode() + b" \xff " + TEXT.encode()
    place = f"line {TEXT.count(chr(10)) + 1}: 0xFF at byte offset {len(TEXT.encode()) + 1} "
    assert place in refusal(save(tmp_path, "a.txt", data), shard_size=1000)
    assert place + "once decompressed" in refusal(save(tmp_path, "a.gz", gzip.compress(data)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding_and_only_the_first_is_dropped(tmp_path, encoding):
    for text in ("ab\n", "\ufeffa\ufeffb\n", TEXT):
        path = save(tmp_path, "a.txt", f"\ufeff{text}".encode(encoding))
        assert read(path, 1000).texts == [text]
        assert read(path, encoding="cp1252").texts == [text]


def test_nul_is_text(tmp_path):
    assert read(save(tmp_path, "a.txt", b"a\0b\n")).texts == ["a\0b\n"]


@pytest.mark.parametrize(
    "text", ["ab", "Привет мир", "你好\n", "नमस्ते दुनिया फिर", TEXT], ids=range(5)
)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_is_refused_until_it_is_declared(tmp_path, encoding, text):
    path = save(tmp_path, "a.txt", text.encode(encoding))
    for on_error in ("fail", "replace"):
        message = refusal(path, on_error=on_error)
        assert "UTF-16" in message and f"`{encoding}`" in message
    assert f"`{encoding}`" in refusal(path, encoding="utf-16")
    assert read(path, encoding=encoding).texts == [text]


def test_a_stated_encoding_lets_nuls_be_text(tmp_path):
    path = save(tmp_path, "a.txt", "a\0b\0c\0")
    assert "`encoding: utf-8`" in refusal(path)
    assert read(path, encoding="utf-8").texts == ["a\0b\0c\0"]


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "café €5\n"), ("shift_jis", "日本語\n")])
def test_a_legacy_encoding(tmp_path, encoding, text):
    path = save(tmp_path, "a.txt", (text * 9000).encode(encoding))
    assert "`encoding`" in refusal(path)
    assert read(path, 1000, encoding=encoding).texts == [text * 9000]


def test_what_an_encoding_lacks_follows_on_error(tmp_path):
    path = save(tmp_path, "a.txt", b"\xe9\n\x81\n")
    assert "line 2: the text is not valid cp1252" in refusal(path, encoding="cp1252")
    assert read(path, encoding="cp1252", on_error="replace").texts == ["é\n\ufffd\n"]
    assert read(path, encoding="cp1252", on_error="skip").texts == ["é\n"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends(tmp_path, end):
    text = "a\nb\n\n \nc".replace("\n", end)
    path = save(tmp_path, "a.txt", text)
    assert read(path).texts == [text]
    assert read(path, newlines="lf").texts == ["a\nb\n\n \nc"]
    assert read(path, unit="line").texts == [" ", "a", "b", "c"]
    assert read(path, unit="paragraph").texts == ["a\nb", "c"]


@pytest.mark.parametrize("shard_size", [4, WHOLE])
def test_huggingface_reads_lines_with_their_ends_and_the_mark(tmp_path, shard_size):
    path = save(tmp_path, "a.txt", "\ufeffa\r\n\nb\rc\nd")
    assert read(path, shard_size, huggingface=True).texts == ["\n", "b\rc\n", "d", "\ufeffa\r\n"]


def test_plain_text_has_no_fields(tmp_path):
    path = save(tmp_path, "a.txt", "text")
    assert "no field 'lang'" in refusal(path, group_by="lang")
    assert "no field 'body'" in refusal(path, field="body")
