"""Decides the format of a file: by the `format` setting, or else its first bytes and name."""

import json
import re

from isotok.config.corpus_formats import CODE, COMPRESSED, FORMATS, PROSE, extension_of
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
    "a web archive (WARC or WET), not text. Extract its pages, as with warcio": re.compile(
        rb"WARC/\d\.\d+\r?\n"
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
# A file that was allocated but not written, or a disk image, holds long runs of NULs.
_NULS = bytes(1024)
_STRING = rb'"(?:[^"\\\r\n]|\\.)*+"'
_EMPTY_RECORDS = rb"(?:(?:\{\}|null)\r?\n)*+"
_JSON_START = re.compile(
    rb"\s*%s(?:(?:\[\s*)*\{\s*%s\s*:|\[\s*%s\s*[,\]])" % (_EMPTY_RECORDS, _STRING, _STRING)
)
_ARRAY_START = rb"\s*\[\s*(?=\{)"
_TWO_LINES = rb"\s*\{[^\n]*\}\s*\n\s*\{"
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
    if name := by_signature(opened.binary_head):
        if declared not in ("auto", name) and (declared, name) != ("counts", "parquet"):
            raise InputError(f"{path} is {name}, not {declared}. Set `format: auto`.")
        return name
    _refuse_other_content(opened, reading)
    name = reading.format_of(path)
    if name == "text" and declared == "auto" and _JSON_START.match(opened.head):
        name = _json_or_text(opened, reading)
    if name == "text":
        _refuse_unwritten_end(opened)
    # JSON Lines is JSON too, and has a faster reader that can also skip a broken record.
    if name in ("json", "jsonl") and declared != "jsonl":
        return "json" if _SPANS_LINES.match(opened.head) else "jsonl"
    return name


def by_signature(head: bytes) -> str | None:
    """The format that a file's first bytes name, if any."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


def is_records(head: bytes) -> bool:
    """Whether a file starts as JSON, Parquet or Arrow does."""
    return bool(by_signature(head) or _JSON_START.match(head))


def starts_as_table(head: bytes) -> bool:
    """Whether a file starts as JSON Lines or an array of objects does, and not as one object."""
    return bool(
        _JSON_START.match(head) and (re.match(_ARRAY_START, head) or re.match(_TWO_LINES, head))
    )


def starts_with_record(head: bytes, field: str) -> bool:
    """Whether a file starts with a JSON object that has the field, alone or in an array."""
    if not _JSON_START.match(head):
        return False
    array, key = re.match(_ARRAY_START, head), field.partition(".")[0]
    text = head[array.end() if array else 0 :].decode(errors="replace").lstrip()
    try:
        return key in json.JSONDecoder().raw_decode(text)[0]
    except (ValueError, RecursionError):
        # A record may be longer than the head. A large object of settings spans lines.
        is_record = bool(array) or "\n" not in text
        return is_record and f"{json.dumps(key, ensure_ascii=False)}:" in text.replace(" :", ":")


def _json_or_text(opened: InputFile, reading: Reading) -> str:
    """The format of a file that starts as JSON, though neither its name nor `format` says so."""
    path, head = opened.file.path, opened.head
    extension = extension_of(path)
    if reading.is_source_code and extension and not re.match(_TWO_LINES, head):
        return "text"
    if extension in PROSE or extension in CODE:
        if not starts_with_record(head, reading.field) and not starts_as_table(head):
            return "text"
        if reading.is_source_code:
            return "text"
        problem = "is named like plain text"
    elif reading.unit in ("line", "paragraph") or reading.separator:
        problem = f"has a `{'separator' if reading.separator else 'unit'}` like plain text"
    else:
        return "json"
    raise InputError(
        f"{path} {problem} but starts with a JSON record. Set `format` to `jsonl` or `text`."
    )


def _refuse_unwritten_end(opened: InputFile) -> None:
    size = opened.file.size
    is_past_head = opened.is_plain and size > len(opened.binary_head)
    if is_past_head and opened.read_at(size - len(_NULS), len(_NULS)) == _NULS:
        raise _only_nuls(opened.file.path)


def _only_nuls(path: str) -> NotCorpus:
    return NotCorpus(
        f"{path} is filled with NULs, not text, as an unfinished copy may be. Copy or download it "
        "again, or leave it out."
    )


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
    head = opened.binary_head
    is_blank = head.startswith(b"\0\0") and not head.strip(b"\0")
    # Among records, a run of NULs is one bad record.
    if is_blank or (_NULS in head and reading.format_of(path) == "text"):
        raise _only_nuls(path)
    is_assumed = opened.encoding == "utf-8" and not reading.is_encoding_stated
    if is_assumed and b"\0" in head and _WIDE_ASCII.search(head, 0, _WIDE_ASCII_BYTES):
        raise InputError(
            f"{path} has NUL bytes, as UTF-16 or UTF-32 with no byte order mark does. Set "
            "`encoding` to the one that it was saved in (`utf-16-le` on Windows, or `utf-16-be`), "
            "or set `encoding: utf-8` if the NULs are text."
        )
