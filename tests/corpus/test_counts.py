"""Counts as a corpus: tables from elsewhere, and the files of `isotok count`."""

import json
import random
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isotok
from isotok.corpus import counts_file
from isotok.errors import InputError
from tests.corpus.files import WHOLE, as_parquet, read, refusal, save
from tests.helpers import corpora
from tests.helpers.command_line import call

RECORDS = corpora.records(150)
TABLE = Counter({("", "a b"): 3, ("", " c\td"): 2**64 - 1, ("", '"e"'): 1})


@pytest.fixture
def trained(tmp_path):
    def train(corpus, **keys):
        out = tmp_path / "out"
        isotok.train(corpus=corpus, vocab_size=400, output=out, **keys)
        return [(out / name).read_bytes() for name in ("tokenizer.json", "manifest.json")]

    return train


def counted(folder, name, corpus, **keys):
    config = {"corpus": corpus, "vocab_size": 400, **keys}
    call("count", save(folder, "c.yaml", json.dumps(config, default=str)), "-o", folder / name)
    return folder / name


@pytest.mark.parametrize("shard_size", [5, WHOLE])
@pytest.mark.parametrize(
    "text",
    [
        'a b\t3\n c\td\t18446744073709551615\n"e"\t1\nf\t0\n',
        '\ufeffword\tCount\r\na b\t1\r\n\r\n c\td\t18446744073709551615 \r\n"e"\t01\t\r\na b\t2.0',
    ],
)
def test_lines_of_text_and_count(tmp_path, text, shard_size):
    assert read(save(tmp_path, "a.tsv", text), shard_size, format="counts").documents == TABLE


def test_counts_of_every_width(tmp_path):
    dice = random.Random(0)
    table = {("", f"w{digits}"): dice.randrange(1, 10**digits) for digits in range(1, 20)}
    path = save(tmp_path, "a", "".join(f"{text}\t{n}\r\n" for (_, text), n in table.items()))
    assert read(path, format="counts").documents == table


@pytest.mark.parametrize("line", ["b", "b 2", "b\t", "b\t-1", "b\t1.5", "b\t1.000", f"b\t{2**64}"])
def test_a_bad_count_is_placed(tmp_path, line):
    path = save(tmp_path, "a.tsv", f"a\t1\n{line}\n")
    assert refusal(path, format="counts").startswith(f"{path}, line 2: ")
    assert read(path, format="counts", on_error="skip").texts == ["a"]


@pytest.mark.parametrize("counts", [[3, 1], [3.0, 1.0], [Decimal(3), Decimal(1)]], ids=str)
@pytest.mark.parametrize("names", [("text", "count"), ("word", "count(1)"), ("value", "n")])
def test_parquet_from_elsewhere(tmp_path, names, counts):
    path = save(tmp_path, "a.parquet", as_parquet(pa.table([["a", "b"], counts], names=names)))
    assert read(path, format="counts").texts == ["a", "a", "a", "b"]


def test_bad_counts_in_parquet(tmp_path):
    table = pa.table({"word": list("abcde"), "count": [2, -1, None, 0.5, float("nan")]})
    path = save(tmp_path, "a.parquet", as_parquet(table))
    assert "row 2: a count that is not a whole number" in refusal(path, format="counts")
    assert read(path, format="counts", on_error="skip").texts == ["a", "a"]
    assert "`counts` for a table of counts" in refusal(path)


def test_a_table_of_counts_is_not_taken_for_documents(tmp_path):
    path = save(tmp_path, "a.parquet", as_parquet([{"text": "a", "count": 3}]))
    assert "`format: counts`" in refusal(path)
    assert read(path, format="parquet").texts == ["a"]
    assert "`format: counts`" in refusal(save(tmp_path, "a.tsv", "Text\tCount\na\t3\n"))


def test_a_table_equals_the_text_that_it_counts(tmp_path, trained):
    lines = Counter(word for record in RECORDS for word in record["text"].split())
    path = save(tmp_path, "a.tsv", "".join(f"{text}\t{n}\n" for text, n in lines.items()))
    assert trained({"path": path, "format": "counts"}) == trained({"data": lines.elements()})


@pytest.mark.parametrize("keys", [{}, {"preset": "bert"}, {"min_word_count": 3}], ids=str)
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_two_halves_counted_apart_equal_the_whole(tmp_path, trained, keys):
    keys = keys | {"limit_alphabet": 100} if "preset" in keys else keys
    halves = [corpora.write_jsonl(tmp_path / f"{n}.jsonl", RECORDS[n::2]) for n in range(2)]
    files = [counted(tmp_path, f"{half.stem}.parquet", half, **keys) for half in halves]
    whole = counted(tmp_path, "whole.parquet", halves, **keys)
    assert trained(files, **keys) == trained(whole, **keys) == trained(halves, **keys)


def test_a_new_mixture_needs_no_new_pass(tmp_path, trained):
    web = {"path": corpora.write_jsonl(tmp_path / "web.jsonl", RECORDS[:99]), "group_by": "lang"}
    books = {"path": corpora.write_jsonl(tmp_path / "books.jsonl", RECORDS[99:]), "name": "books"}
    counts = counted(tmp_path, "counts.parquet", [web | {"name": "web", "weight": 7}, books])
    balance = {"temperature": 3}
    assert trained(counts, balance=balance) == trained([web, books], balance=balance)
    by_source = {"path": counts, "group_by": "source", "weight": {"books": 0.3}}
    assert trained(by_source) == trained([web, books | {"weight": 0.3}])


def test_the_file_is_canonical_whatever_the_run(tmp_path, monkeypatch, trained):
    monkeypatch.setattr(counts_file, "_ROW_GROUP_WORDS", 500)
    text = corpora.write_jsonl(tmp_path / "a.jsonl", RECORDS)
    one = counted(tmp_path, "1.parquet", text, run={"workers": 1})
    many = counted(tmp_path, "5.parquet", text, run={"workers": 5, "shard_size": 3000})
    assert one.read_bytes() == many.read_bytes()
    table = pq.read_table(one)
    assert table.schema.types == [pa.binary(), pa.uint64()]
    rows = [(-row["count"], row["word"]) for row in table.to_pylist()]
    assert len(rows) > 1000 and rows == sorted(set(rows))
    assert trained(one, run={"shard_size": 1000}) == trained(text)


def test_counts_are_refused_where_they_do_not_fit(tmp_path, monkeypatch, trained):
    text = corpora.write_jsonl(tmp_path / "a.jsonl", RECORDS[:9])
    counts = counted(tmp_path, "a.parquet", text)
    with pytest.raises(InputError, match="counted with another pipeline"):
        trained(counts, preset="gpt2")
    with pytest.raises(InputError, match="holds words, not documents"):
        trained({"path": counts, "sample": 0.5})
    with pytest.raises(InputError, match="is not as `isotok count` wrote it"):
        trained(save(tmp_path, "edited.parquet", as_parquet(pq.read_table(counts)[1:])))
    monkeypatch.setattr(counts_file, "FORMAT_VERSION", 2)
    with pytest.raises(InputError, match="version 1 of the counts format"):
        trained(counts)
