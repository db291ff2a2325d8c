"""Save records in every form that isotok reads, and read files back as isotok does."""

import bz2
import csv
import gzip
import io
import json
import lzma
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from isotok import corpus
from isotok.config.sources import Source
from isotok.errors import InputError
from isotok.text import Pipeline

PIPELINE = Pipeline(None, {"type": "ByteLevel", "add_prefix_space": False})
WHOLE = 1 << 40
"""A shard size that cuts nothing."""


def as_jsonl(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows).encode()


def as_csv(rows, **options):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def as_parquet(rows, row_group_size=16, **options):
    out = io.BytesIO()
    pq.write_table(_table(rows), out, row_group_size=row_group_size, **options)
    return out.getvalue()


def as_arrow(rows, new=pa.ipc.new_stream):
    out, table = io.BytesIO(), _table(rows)
    with new(out, table.schema) as writer:
        writer.write_table(table, 16)
    return out.getvalue()


def _table(rows):
    return pa.Table.from_pylist(rows) if isinstance(rows, list) else rows


FORMATS = {
    "a.jsonl": lambda rows: as_jsonl(rows, ensure_ascii=False),
    "escaped.ndjson": as_jsonl,
    "a.json": lambda rows: json.dumps(rows).encode(),
    "indented.json": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).encode(),
    "a.csv": as_csv,
    "a.tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "a.parquet": as_parquet,
    "a.arrow": as_arrow,
    "a.feather": lambda rows: as_arrow(rows, pa.ipc.new_file),
}
CODECS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def save(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


@dataclass
class Found:
    documents: Counter
    """How often each (group, text) occurs."""
    report: corpus.ReadReport
    shards: int

    @property
    def texts(self):
        return sorted(text for _, text in self.documents.elements())

    @property
    def faults(self):
        """The line or row of each, with what was done."""
        listed = self.report.summary()["faults"]
        return [(fault.get("line") or fault.get("row"), fault["action"]) for fault in listed]


def read(path=None, shard_size=WHOLE, huggingface=False, **options):
    planned = corpus.plan([Source(path=path, **options)], huggingface=huggingface)
    rows, report, shards = [], corpus.ReadReport(), list(planned.shards(shard_size))
    for shard in shards:
        own = corpus.ReadReport()
        for batch in corpus.read(shard, PIPELINE, own):
            texts = list(batch.documents)
            if batch.continues:
                rows[-1][1].append(texts.pop(0))
            times = [1] * len(texts) if batch.repeats is None else batch.repeats.tolist()
            rows += [(batch.group, [text], n) for text, n in zip(texts, times, strict=True)]
        report += own
    documents = Counter()
    for group, parts, times in rows:
        documents[group, b"".join(parts).decode()] += times
    return Found(documents, report, len(shards))


def refusal(path=None, **options):
    with pytest.raises(InputError) as caught:
        read(path, **options)
    return str(caught.value)


def by_language(records):
    return Counter((record["lang"], record["text"]) for record in records)
