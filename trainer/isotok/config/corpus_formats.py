"""The table of corpus formats. The config, detection and reading all go by it.

It lives here, below `corpus/`, so that a config is checked without importing any reader.
"""

import os
from typing import NamedTuple


class CorpusFormat(NamedTuple):
    module: str
    """The name of its reader in `corpus/formats/`."""
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    """A regular expression for the first bytes of every such file, which outranks its name."""


FORMATS = {
    "text": CorpusFormat("text", (".txt",)),
    "jsonl": CorpusFormat("json_lines", (".jsonl", ".ndjson", ".jsonlines")),
    "json": CorpusFormat("json_stream", (".json",)),
    "parquet": CorpusFormat("parquet", (".parquet", ".pq"), rb"PAR1\x15"),
    "arrow": CorpusFormat(
        "arrow", (".arrow", ".arrows", ".feather", ".ipc"), rb"ARROW1\0\0|\xff{4}...\0"
    ),
    "csv": CorpusFormat("csv", (".csv",)),
    "tsv": CorpusFormat("csv", (".tsv", ".tab")),
    "counts": CorpusFormat("counts"),
}

COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")


def format_by_extension(path: str) -> str | None:
    stem, extension = os.path.splitext(path.lower())
    if extension in COMPRESSED:
        extension = os.path.splitext(stem)[1]
    return next((name for name, entry in FORMATS.items() if extension in entry.extensions), None)
