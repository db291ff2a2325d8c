"""Each limit is lowered here where reaching it would take long."""

import gzip
import json
import re
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pytest

import isotok
from isotok.corpus import buffers, limits
from isotok.errors import InputError
from tests.corpus.files import (
    CODECS,
    FORMATS,
    as_arrow,
    as_csv,
    as_jsonl,
    as_parquet,
    read,
    refusal,
    save,
)


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("a.txt", lambda rows: "\n".join(row["text"] for row in rows), {"unit": "line"}),
        ("a.txt", lambda rows: "\n\n".join(row["text"] for row in rows), {"unit": "paragraph"}),
        ("a.jsonl", as_jsonl, {}),
        ("a.json", lambda rows: json.dumps(rows, indent=1), {}),
        ("a.csv", as_csv, {}),
    ],
)
def test_the_size_of_a_record(tmp_path, monkeypatch, name, write, options):
    monkeypatch.setattr(buffers, "BATCH_BYTES", 100)
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)
    texts = ["a", "b" * 4900, "c"]
    assert read(save(tmp_path, name, write([{"text": t} for t in texts])), **options).texts == texts
    path = save(tmp_path, name, write([{"text": "a"}, {"text": "b" * 20_000}]))
    message = refusal(path, **options)
    assert re.search(r"line \d: the record is longer than the limit", message)
    assert "a plain text file of its own, with `unit: document`" in message
    assert read(save(tmp_path, "b.txt", "b" * 20_000), unit="document").texts == ["b" * 20_000]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_cell_of_many_quotes_takes_little_memory(tmp_path, name):
    texts = ["a", 'b"' * 100_000]
    path = save(tmp_path, name, FORMATS[name]([{"id": 1, "text": text} for text in texts]))
    assert read(path).texts == texts
    tracemalloc.start()
    try:
        read(path)
        assert tracemalloc.get_traced_memory()[1] < 15 * path.stat().st_size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("on_error", ["fail", "replace"])
@pytest.mark.parametrize("text", ["word " * 5000, " " * 25_000, "a" * 25_000], ids=range(3))
def test_a_document_has_no_limit(tmp_path, monkeypatch, text, on_error):
    monkeypatch.setattr(buffers, "BATCH_BYTES", 100)
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)
    assert read(save(tmp_path, "a.txt", text), 3000, on_error=on_error).texts == [text]


@pytest.mark.parametrize(
    ("keys", "options"),
    [({"holdout": 0.1}, {}), ({"deduplicate": True}, {}), ({}, {"max_bytes": "1GB"})],
)
def test_a_huge_document_is_not_picked_whole(tmp_path, monkeypatch, keys, options):
    monkeypatch.setattr(limits, "FILTERED_FILE_BYTES", 1000)
    path = save(tmp_path, "a.txt", "some words\n" * 5000)
    with pytest.raises(InputError, match="Set `unit` to `line` or `paragraph`"):
        isotok.train(corpus={"path": path, **options}, vocab_size=260, **keys)


@pytest.mark.parametrize("form", ['{"text": "a"}\n%s\n', '[{"text": "a"},\n%s]'])
def test_nesting(tmp_path, form):
    def nested(depth):
        inner = "[" * (depth - 1) + "]" * (depth - 1)
        return save(tmp_path, "a.json", form % f'{{"text": "b", "other": {inner}}}')

    assert read(nested(limits.NESTING)).texts == ["a", "b"]
    for depth in (limits.NESTING + 1, 1_000_000):
        assert "line 2: JSON nested more than 128 levels deep" in refusal(nested(depth))


def test_a_record_that_holds_itself():
    record = ["a"]
    record.append(record)
    assert "row 1: a record that holds itself" in refusal(data=[record])


@pytest.mark.parametrize("codec", [".bz2", ".xz", ".zst"])
def test_a_decompression_bomb(tmp_path, monkeypatch, codec):
    path = save(tmp_path, "a.txt" + codec, CODECS[codec](b"a" * 3_000_000))
    assert read(path).report.bytes.total() == 3_000_000
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 100_000)
    assert "expands to more than 1,000 times its size" in refusal(path)


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_bomb_in_parquet(tmp_path, monkeypatch, use_dictionary):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 100_000)
    table = pa.table({"text": ["a" * 100_000] * 100})
    data = as_parquet(table, 100, compression="zstd", use_dictionary=use_dictionary)
    assert "expands to more than" in refusal(save(tmp_path, "a.parquet", data))


@pytest.mark.parametrize("nested", [False, True])
def test_a_dictionary_that_batches_share_counts_once(tmp_path, monkeypatch, nested):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 0)
    monkeypatch.setattr(limits, "EXPANSION", 5)
    texts = [f"{number:0100}" for number in range(1000)]
    column = pa.array(texts).dictionary_encode()
    table = pa.table({"text": pa.ListArray.from_arrays(range(1001), column) if nested else column})
    assert read(save(tmp_path, "a.arrow", as_arrow(table))).texts == texts


def test_many_tiny_members_of_gzip(tmp_path):
    assert read(save(tmp_path, "a.gz", gzip.compress(b"a") * 20_000)).texts == ["a" * 20_000]


def test_the_number_of_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GROUPS", 20)
    path = save(tmp_path, "a.jsonl", as_jsonl({"text": "a", "id": n} for n in range(21)))
    for shard_size in (50, 5000):
        with pytest.raises(InputError, match="`group_by: id` gives more than 20 groups"):
            source = {"path": path, "group_by": "id"}
            isotok.train(corpus=source, vocab_size=258, run={"shard_size": shard_size})


def test_the_first_faults_are_listed_and_all_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LISTED_FAULTS", 5)
    path = save(tmp_path, "a.txt", b"good\n\xff\n" * 50)
    for shard_size in (10, 5000):
        found = read(path, shard_size, unit="line", on_error="skip")
        assert [line for line, _ in found.faults] == [2, 4, 6, 8, 10]
        assert found.report.totals.total() == 50


def test_the_manual_states_the_limits():
    page = (Path(__file__).parents[2] / "docs/reference/corpora.md").read_text("utf-8")
    sizes = [limits.FILTERED_FILE_BYTES, limits.EXPANSION_FREE_BYTES]
    numbers = [limits.NESTING, limits.EXPANSION, limits.GROUPS, limits.TITLE_LINES]
    stated = [f"{limits.RECORD_BYTES >> 30} GiB", *(f"{size >> 20} MiB" for size in sizes)]
    section = page.partition("## Limits")[2]
    assert all(f" {text} " in section for text in [*stated, *(f"{n:,}" for n in numbers)])
