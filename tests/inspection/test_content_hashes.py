"""The hashes of sources and groups in run.json."""

import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers.pre_tokenizers import WhitespaceSplit

import isotok
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.reference.content_hash import content_hash

KEYS = {"preset": "words", "pre_tokenizer": {"type": "WhitespaceSplit"}, "vocab_size": 3}


def hashes(corpus, **run):
    isotok.train(KEYS, corpus=corpus, output="out", run={"executor": "local"} | run)
    record = json.loads(Path("out/run.json").read_bytes())
    groups = {row["group"]: row["content_hash"] for row in record["groups"]}
    return [row["content_hash"] for row in record["inputs"]], groups


def expected(texts):
    return content_hash(texts, lambda t: [w for w, _ in WhitespaceSplit().pre_tokenize_str(t)])


def test_order_format_shards_weights_and_saved_counts_change_no_hash(rows):
    groups = {
        r["lang"]: expected([o["text"] for o in rows if o["lang"] == r["lang"]]) for r in rows
    }
    right = [expected([row["text"] for row in rows])], groups
    assert len(set(groups.values())) == len(groups) > 1
    pq.write_table(pa.Table.from_pylist(rows[::-1]), "docs.parquet", row_group_size=7)
    Path("docs.jsonl.gz").write_bytes(gzip.compress(Path("docs.jsonl").read_bytes()))
    for source in (
        {"path": "docs.parquet"},
        {"path": "docs.jsonl.gz", "weight": 2.5},
        {"data": rows},
    ):
        assert hashes(source | {"group_by": "lang"}, workers=3, shard_size="1KB") == right
    source = {"path": "docs.jsonl", "group_by": "lang"}
    for _ in ("counted", "reused"):
        assert hashes(source, work_dir="work", shard_size="2KB") == right
    Path("c.yaml").write_text(json.dumps(KEYS | {"corpus": source}))
    call("count", "c.yaml", "-o", "counts.parquet")
    assert hashes("counts.parquet") == right
    assert hashes("docs.jsonl")[0] == right[0]


def test_a_document_that_is_cut_across_shards_keeps_its_hash(rows):
    text = "\n".join(row["text"] for row in rows)
    Path("one.txt").write_bytes(text.encode())
    assert len(text) > 10_000
    assert hashes("one.txt", workers=3, shard_size="1KB")[0] == [expected([text])]


@pytest.mark.parametrize(
    "other",
    [["a b c", "d f"], ["a b b", "d e"], ["a b c d e"], ["a b c", "d  e"], ["a b c", "d e"] * 2],
)
def test_other_words_counts_or_sizes_give_another_hash_in_that_source_alone(other):
    for name, texts in {"a": ["a b c", "d e"], "b": other}.items():
        corpora.write_jsonl(f"{name}.jsonl", [{"text": text} for text in texts])
    before, after = (hashes(["docs.jsonl", f"{name}.jsonl"])[0] for name in "ab")
    assert before[0] == after[0]
    assert before[1] != after[1]
