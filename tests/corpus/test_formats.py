"""The container never matters, and a damaged one is never read as a shorter corpus."""

import gzip
import random
from collections import Counter
from itertools import cycle

import pytest

import isotok
from isotok.errors import InputError
from tests.corpus.files import CODECS, FORMATS, as_jsonl, by_language, read, refusal, save
from tests.helpers import corpora
from tests.helpers.command_line import spawn

RECORDS = corpora.records(60)
TEXTS = sorted(record["text"] for record in RECORDS)
JSONL = as_jsonl(RECORDS)


@pytest.mark.parametrize("codec", ["", *CODECS])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_and_compression_holds_the_same_documents(tmp_path, name, codec):
    path = save(tmp_path, name + codec, CODECS.get(codec, bytes)(FORMATS[name](RECORDS)))
    assert read(path).texts == TEXTS
    found = read(path, 1000, group_by="lang")
    assert found.documents == by_language(RECORDS)
    assert found.report.documents == Counter(record["lang"] for record in RECORDS)
    assert found.report.bytes.total() == len("".join(TEXTS).encode())
    assert (found.shards > 1) == (not codec and name.endswith(("jsonl", "ndjson", "parquet")))


def test_one_corpus_in_every_form_gives_one_tokenizer(tmp_path):
    records = [{"text": " ".join(text.split())} for text in TEXTS]
    lines = [record["text"] for record in records]
    forms = {name: (write(records), {}) for name, write in FORMATS.items()} | {
        "lines.txt": ("\n".join(lines).encode(), {"unit": "line"}),
        "paragraphs.txt": ("\r\n\r\n".join(lines).encode(), {"unit": "paragraph"}),
        "counts.tsv": ("".join(f"{line}\t1\n" for line in lines).encode(), {"format": "counts"}),
    }
    sources = [
        {"path": save(tmp_path, name + codec, CODECS.get(codec, bytes)(data)), **options}
        for (name, (data, options)), codec in zip(forms.items(), cycle(["", *CODECS]))
    ]
    for number, line in enumerate(lines):
        save(tmp_path / "folder", f"{number}.txt", line)
    results = set()
    for source in [*sources, {"path": tmp_path / "folder"}, {"data": iter(lines)}]:
        out = tmp_path / "out"
        isotok.train(corpus=[source], vocab_size=400, output=out)
        results.add(((out / "tokenizer.json").read_bytes(), (out / "manifest.json").read_bytes()))
    assert len(results) == 1


@pytest.mark.parametrize("codec", CODECS)
def test_compression_is_recognised_by_content(tmp_path, codec):
    assert read(save(tmp_path, "a.jsonl", CODECS[codec](JSONL)), 500).texts == TEXTS
    assert read(save(tmp_path, "a.jsonl" + codec, JSONL)).texts == TEXTS


@pytest.mark.parametrize("codec", CODECS)
def test_every_member_of_a_joined_file_is_read(tmp_path, codec):
    joined = b"".join(map(CODECS[codec], [JSONL[:999], b"", JSONL[999:]]))
    assert read(save(tmp_path, "a.jsonl" + codec, joined)).texts == TEXTS


def test_zeros_may_follow_gzip(tmp_path):
    assert read(save(tmp_path, "a.jsonl.gz", gzip.compress(JSONL) + bytes(700))).texts == TEXTS


def test_zstd_skips_only_frames_that_say_so(tmp_path):
    data, skippable = CODECS[".zst"](JSONL), b"\x50\x2a\x4d\x18\3\0\0\0abc"
    assert read(save(tmp_path, "a.jsonl.zst", skippable + data + skippable)).texts == TEXTS
    for tail in (bytes(700), skippable[:-1]):
        assert "is truncated or damaged" in refusal(save(tmp_path, "a.jsonl.zst", data + tail))


def test_a_zstd_window_is_limited(tmp_path):
    def frame(window_log):
        return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + b"\x09\0\0a"

    assert read(save(tmp_path, "a.txt.zst", frame(31))).texts == ["a"]
    assert "limit of 2 GiB" in refusal(save(tmp_path, "a.txt.zst", frame(32)))


@pytest.mark.parametrize("on_error", ["fail", "skip"])
@pytest.mark.parametrize("codec", CODECS)
def test_a_truncated_file_is_refused_by_name(tmp_path, codec, on_error):
    data = CODECS[codec](JSONL)
    for damaged in (data[:1], data[:12], data[:900], data[:-1], data + data[:50], data + b"junk"):
        path = save(tmp_path, "a.jsonl" + codec, damaged)
        assert refusal(path, on_error=on_error).startswith(f"{path} is truncated")


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrow"])
def test_a_truncated_table_is_refused_by_name(tmp_path, name):
    data = FORMATS[name](RECORDS)
    for size in (3, 20, len(data) // 2 + 1, len(data) - 20):
        path = save(tmp_path, name, data[:size])
        assert refusal(path).startswith(f"{path} is truncated")


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_with_random_damage_is_read_or_refused_but_never_crashes(tmp_path, name):
    dice, clean = random.Random(1), FORMATS[name](RECORDS[:8])
    refused = 0
    for _ in range(100):
        data = bytearray(clean)
        for _ in range(dice.choice([1, 3, 10])):
            data[dice.randrange(len(data))] = dice.choice(b'\0\1\x7f\xff"\\\n{[,')
        path = save(tmp_path, name, data)
        try:
            read(path, group_by="lang", on_error=dice.choice(["fail", "skip", "replace"]))
        except InputError as error:
            assert str(path) in str(error)
            refused += 1
    assert 0 < refused < 100


@pytest.mark.parametrize("name", ["A.JSONL", "a.json", "part-0000", "dé jà [1].Jsonl", "a.log"])
def test_json_lines_under_any_name(tmp_path, name):
    assert read(save(tmp_path / "my données", name, JSONL)).texts == TEXTS


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.feather"])
def test_a_table_under_any_name(tmp_path, name):
    path = save(tmp_path, "a.txt", FORMATS[name](RECORDS))
    assert read(path).texts == TEXTS
    assert "Set `format: auto`" in refusal(path, format="text")


def test_a_setting_outranks_a_guess(tmp_path):
    path = save(tmp_path, "a.jsonl", '["a"]\n["broken\n["b", "c"]\n')
    assert "set `format: jsonl`" in refusal(path, on_error="skip")
    found = read(path, format="jsonl", on_error="skip")
    assert (found.texts, found.faults) == (["a", "b", "c"], [(2, "skipped")])

    path = save(tmp_path, "b.jsonl", FORMATS["indented.json"](RECORDS))
    assert "set `format: json`" in refusal(path, format="jsonl")
    assert read(path, format="json").texts == TEXTS

    path = save(tmp_path, "part-0", '{"text": "a"}\n')
    assert "Set `format` to `jsonl` or `text`" in refusal(path, unit="line")
    assert read(path, unit="line", format="text").texts == ['{"text": "a"}']

    assert read(save(tmp_path, "c.txt", b"a\0" * 9), encoding="latin-1").texts == ["a\0" * 9]


def test_records_in_a_txt_file_are_not_guessed_at(tmp_path):
    path = save(tmp_path, "a.txt", JSONL)
    assert "Set `format` to `jsonl` or `text`" in refusal(path)
    assert read(path, format="jsonl").texts == TEXTS
    assert read(path, format="text").texts == [JSONL.decode()]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\3\4....", "Unpack it"),
        (b"%PDF-1.7\n", "Extract its text"),
        (gzip.compress(b"a".ljust(257, b"\0") + b"ustar\0"), "Unpack it"),
        (gzip.compress(gzip.compress(b"text")), "compressed twice"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
    ],
    ids=range(5),
)
def test_what_is_not_text_is_named_or_skipped(tmp_path, data, cause):
    save(tmp_path, "good.txt", "good")
    path = save(tmp_path, "other.txt", data)
    assert str(path) in (message := refusal(tmp_path)) and cause in message
    found = read(tmp_path, on_error="skip")
    assert found.texts == ["good"]
    assert [fault["file"] for fault in found.report.summary()["faults"]] == [str(path)]


@pytest.mark.parametrize("data", [b"", b"\n\n", b"\xef\xbb\xbf", gzip.compress(b"", mtime=0)])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.txt"])
def test_an_empty_file_holds_no_documents(tmp_path, name, data):
    unit = "line" if name == "a.txt" else "document"
    assert read(save(tmp_path, name, data), unit=unit).texts == []


def test_plain_text_is_read_without_pyarrow(tmp_path):
    save(tmp_path / "data", "a.txt.gz", gzip.compress(b"some text"))
    save(tmp_path / "data", "c.txt.zst", CODECS[".zst"](b"other text"))
    save(tmp_path / "data", "b.txt", "more text")
    arguments = ["--corpus", tmp_path / "data", "--vocab-size", 260, "-o", tmp_path / "out"]
    imports = spawn("train", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "isotok.corpus" in imports and "pyarrow" not in imports
