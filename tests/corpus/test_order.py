"""Every format gives each group's documents as they are stored."""

import json
import random
from collections import defaultdict

import pytest

from isotok import corpus
from isotok.config.sources import Source
from isotok.text import Pipeline
from tests.corpus.files import as_arrow, as_csv, as_parquet


def as_odd_jsonl(rows):
    """Python, and not the native parser, reads a line that starts with a byte order mark."""
    dice = random.Random(1)
    lines = ("\ufeff" * (dice.random() < 0.3) + json.dumps(row) + "\n" for row in rows)
    return "".join(lines).encode()


def as_odd_csv(rows):
    """A row with an empty cell too many is read alone, between the runs that Arrow reads."""
    lines = as_csv(rows).splitlines()
    return b"".join(line + b"," * (n % 40 == 1) + b"\n" for n, line in enumerate(lines))


WRITERS = {"jsonl": as_odd_jsonl, "csv": as_odd_csv, "parquet": as_parquet, "arrow": as_arrow}


@pytest.mark.parametrize("shard_size", [20_000, 10**9])
@pytest.mark.parametrize("group_by", [None, "lang"])
@pytest.mark.parametrize("extension", WRITERS)
def test_documents_follow_the_listing_and_the_rows(extension, group_by, shard_size, tmp_path):
    dice, wanted, found = random.Random(0), defaultdict(list), defaultdict(list)
    for file, count in enumerate([3, 500, 2, 1, 700, 4]):
        texts = (f"{file} {row} {'x' * dice.randrange(200)}" for row in range(count))
        rows = [{"text": text, "lang": dice.choice("aaaabbc")} for text in texts]
        (tmp_path / f"{file}.{extension}").write_bytes(WRITERS[extension](rows))
        for row in rows:
            wanted[row["lang"] if group_by else ""].append(row["text"].encode())
    planned = corpus.plan([Source(path=str(tmp_path), group_by=group_by)])
    for shard in planned.shards(shard_size):
        for batch in corpus.read(shard, Pipeline(None, None), corpus.ReadReport()):
            found[batch.group] += batch.documents
    assert found == wanted
