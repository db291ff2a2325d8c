"""Decides the format of a file: by the `format` setting, or else its first bytes and name."""

import json
import re

from isotok.config.corpus_formats import COMPRESSED, FORMATS, format_by_extension
from isotok.corpus import compression, encodings
from isotok.corpus.input_file import InputFile
from isotok.corpus.shards import Reading
from isotok.errors import InputError

_SIGNATURES = {
    name: re.compile(entry.signature, re.DOTALL)
    for name, entry in FORMATS.items()
    if entry.signature
}
# Files that `on_error: skip` leaves out whole, as scraps of them would otherwise pass for text.
_NOT_TEXT = {
    "a Git LFS pointer, not text. Run `git lfs pull`": re.compile(
        rb"version https://git-lfs\.github\.com/spec/v1\r?\noid "
    ),
    "an archive or an Office file, not text. Unpack it, or save it as text or CSV": re.compile(
        rb"(?s)PK\x03\x04|.{257}ustar(?:\0|  \0)|7z\xbc\xaf|\x04\x22\x4d\x18|\xd0\xcf\x11\xe0"
    ),
    "a binary file, not text. Extract its text, or leave it out": re.compile(
        rb"(?s)%PDF-\d\.\d[\r\n]|SQLite format 3\0|\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\0|\x7fELF"
    ),
}
# UTF-16 and UTF-32 put a NUL beside each ASCII character. Any other NUL is text.
_WIDE_ASCII = re.compile(
    rb"""
    [\0-\x08\x0e-\x1f].\0 | \0.[\0-\x08\x0e-\x1f]  # next to ASCII, or Greek, Arabic and the like
    | [ \n]\0.*[ \n]\0 | \0[ \n].*\0[ \n]          # two spaces or line ends, in any script
    | (?:\n\0|\0\n)\Z                              # the end of a single line
    """,
    re.DOTALL | re.VERBOSE,
)
_WIDE_ASCII_BYTES = 4096
# An array, or an object whose first line leaves it open and whose second does not start another.
_SPANS_LINES = re.compile(
    rb'\s*(?:\[\s*(?:[\[\]{"]|null|\Z)|\{[ \t]*[\r\n]'
    rb'|\{[^\r\n]*(?:,[ \t]*[\r\n]\s*"|\[[ \t]*[\r\n]|[{:][ \t]*[\r\n]+[ \t"]))'
)


class NotCorpus(InputError):
    """The whole file is something other than text or records."""


def detect(opened: InputFile, reading: Reading) -> str:
    """The name of a file's format. Raises `NotCorpus` for a file that holds no text."""
    path, declared = opened.file.path, reading.format
    for name, signature in _SIGNATURES.items():
        if signature.match(opened.binary_head):
            if declared not in ("auto", name) and (declared, name) != ("counts", "parquet"):
                raise InputError(f"{path} is {name}, not {declared}. Set `format: auto`.")
            return name
    _refuse_other_content(opened, reading)
    name = reading.format_of(path)
    # JSON Lines is JSON too, and has a faster reader that can also skip a broken record.
    if name in ("json", "jsonl") and declared != "jsonl":
        return "json" if _SPANS_LINES.match(opened.head) else "jsonl"
    if name == "text" and declared == "auto" and _starts_with_record(opened.head, reading.field):
        has_unit = reading.unit in ("line", "paragraph")
        if not has_unit and format_by_extension(path) is None:
            return "jsonl"
        raise InputError(
            f"{path} {'has a `unit`' if has_unit else 'is named'} like plain text but starts with "
            "a JSON record. Set `format` to `jsonl` or `text`."
        )
    return name


def _refuse_other_content(opened: InputFile, reading: Reading) -> None:
    path = opened.file.path
    if opened.codec and compression.recognise(opened.binary_head):
        raise NotCorpus(f"{path} is compressed twice. Decompress it once.")
    if opened.file.size < 10 and not opened.codec and path.lower().endswith(COMPRESSED):
        raise InputError(f"{path} is truncated. Copy or download it again.")
    if reading.encoding in encodings.NEED_MARK and opened.binary_head and not opened.mark_length:
        raise InputError(
            f"{path} has no byte order mark. Set `encoding` to `{reading.encoding}-le` (as "
            f"Windows writes it) or `{reading.encoding}-be`."
        )
    if opened.encoding.startswith(encodings.NEED_MARK):
        return
    for problem, signature in _NOT_TEXT.items():
        if signature.match(opened.binary_head):
            raise NotCorpus(f"{path} is {problem}.")
    is_assumed = opened.encoding == "utf-8" and not reading.is_encoding_stated
    if is_assumed and _WIDE_ASCII.search(opened.binary_head, 0, _WIDE_ASCII_BYTES):
        raise InputError(
            f"{path} has NUL bytes, as UTF-16 or UTF-32 with no byte order mark does. Set "
            "`encoding` to the one that it was saved in (`utf-16-le` on Windows, or `utf-16-be`), "
            "or set `encoding: utf-8` if the NULs are text."
        )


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
