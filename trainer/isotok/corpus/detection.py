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
_NOT_TEXT = re.compile(
    rb"(?P<a_zip_archive_or_a_spreadsheet>PK\x03\x04)|(?P<a_tar_archive>.{257}ustar(?:\0|  \0))"
    rb"|(?P<a_7z_archive>7z\xbc\xaf)|(?P<a_PDF_document>%PDF-\d\.\d[\r\n])"
    rb"|(?P<an_old_Office_document>\xd0\xcf\x11\xe0)|(?P<an_SQLite_database>SQLite format 3\0)"
    rb"|(?P<an_image>\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\0)|(?P<a_program>\x7fELF)"
    rb"|(?P<lz4_data>\x04\x22\x4d\x18)"
    rb"|(?P<a_Git_LFS_pointer>version https://git-lfs\.github\.com/spec/v1\r?\noid )",
    re.DOTALL,
)
# An array, or an object whose first line leaves it open and whose second does not start another.
_SPANS_LINES = re.compile(
    rb'\s*(?:\[\s*(?:[\[\]{"]|null|\Z)|\{[ \t]*[\r\n]'
    rb'|\{[^\r\n]*(?:,[ \t]*[\r\n]\s*"|\[[ \t]*[\r\n]|[{:][ \t]*[\r\n]+[ \t"]))'
)


class NotCorpus(InputError):
    """The whole file is something other than text or records."""


def detect(opened: InputFile, reading: Reading) -> str:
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
    if opened.encoding.startswith(("utf-16", "utf-32")):
        return
    if match := _NOT_TEXT.match(opened.binary_head):
        kind = str(match.lastgroup).replace("_", " ")
        remedy = "Run `git lfs pull`" if "LFS" in kind else "Extract its text, or leave it out"
        raise NotCorpus(f"{path} is {kind}, not text. {remedy}.")
    is_assumed = opened.encoding == "utf-8" and not reading.is_encoding_stated
    if is_assumed and (wide := encodings.wide_encoding(opened.binary_head)):
        raise InputError(
            f"{path} is likely {wide[:6].upper()}, as NUL bytes alternate with others. "
            f"Set `encoding: {wide}`, or `encoding: utf-8` if the NULs are text."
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
