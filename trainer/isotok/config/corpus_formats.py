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

_PROSE = ".txt .text .md .markdown .rst .tex .html .htm .xml"
_CODE = (
    ".bash .c .cc .clj .cpp .cs .css .cu .cxx .dart .erl .ex .f90 .go .h .hpp .hs .java .js .jsx "
    ".kt .lua .m .mjs .ml .php .pl .py .pyi .r .rb .rs .scala .sh .sql .swift .ts .tsx .vue .zig"
)
PROSE, CODE = frozenset(_PROSE.split()), frozenset(_CODE.split())
"""Extensions that say that a file is plain text."""

_BY_EXTENSION = {e: name for name, entry in FORMATS.items() for e in entry.extensions}


def extension_of(path: str) -> str:
    """The extension in lower case, apart from that of any compression."""
    stem, extension = os.path.splitext(path.lower())
    return os.path.splitext(stem)[1] if extension in COMPRESSED else extension


def format_by_extension(path: str) -> str | None:
    return _BY_EXTENSION.get(extension_of(path))


def holds_records(path: str) -> bool:
    """Whether a file's extension is that of a format of records."""
    return format_by_extension(path) not in (None, "text")
