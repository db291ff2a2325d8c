"""Which format a file is in. Its content outranks its name."""

import json
import os
import re

from isotok.corpus import compression, encodings
from isotok.corpus.input_file import InputFile
from isotok.corpus.shards import Reading
from isotok.errors import InputError

_BY_EXTENSION = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".jsonlines": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
}
_COLUMNAR = re.compile(rb"(?P<parquet>PAR1\x15)|(?P<arrow>ARROW1\0\0|\xff\xff\xff\xff...\0)", re.S)
# An array, or an object whose first line leaves it open and whose second does not start another.
_SPANS_LINES = re.compile(
    rb'\s*(?:\[\s*(?:[\[\]{"]|null|\Z)|\{[ \t]*[\r\n]'
    rb'|\{[^\r\n]*(?:,[ \t]*[\r\n]\s*"|\[[ \t]*[\r\n]|[{:][ \t]*[\r\n]+[ \t"]))'
)


class NotCorpus(InputError):
    """The whole file is something other than text or records."""


def format_by_name(path: str) -> str:
    return _BY_EXTENSION.get(_extension(path), "text")


def detect(content: InputFile, reading: Reading) -> str:
    path, declared = content.file.path, reading.format
    if match := _COLUMNAR.match(content.binary_head):
        found = str(match.lastgroup)
        if declared not in ("auto", found) and (declared, found) != ("counts", "parquet"):
            raise InputError(f"{path} is {found}, not {declared}. Set `format: auto`.")
        return found
    _refuse_other_content(content)
    name = format_by_name(path) if declared == "auto" else declared
    if name in ("json", "jsonl"):
        return "json" if _SPANS_LINES.match(content.head) else "jsonl"
    if name == "text" and declared == "auto" and _starts_with_record(content.head, reading.field):
        if _extension(path) != ".txt":
            return "jsonl"
        raise InputError(
            f"{path} is named like plain text but starts with a JSON record. "
            "Set `format` to `jsonl` or `text`."
        )
    return name


def _refuse_other_content(content: InputFile) -> None:
    path = content.file.path
    if content.codec and compression.recognise(content.binary_head):
        raise NotCorpus(f"{path} is compressed twice. Decompress it once.")
    if content.file.size < 10 and not content.codec and path.lower().endswith(compression.SUFFIXES):
        raise InputError(f"{path} is truncated. Copy or download it again.")
    is_wide = content.encoding.startswith(("utf-16", "utf-32"))
    if not is_wide and (reason := encodings.why_not_text(content.binary_head)):
        error = InputError if reason.startswith("likely") else NotCorpus
        raise error(f"{path} is {reason}.")


def _extension(path: str) -> str:
    stem, extension = os.path.splitext(path.lower())
    return os.path.splitext(stem)[1] if extension in compression.SUFFIXES else extension


def _starts_with_record(head: bytes, field: str) -> bool:
    if not head.startswith(b'{"'):
        return False
    line, is_complete, _ = head.partition(b"\n")
    key = field.partition(".")[0]
    if not is_complete:
        return json.dumps(key, ensure_ascii=False).encode() + b":" in line
    try:
        return key in json.loads(line)
    except (ValueError, RecursionError):
        return False
