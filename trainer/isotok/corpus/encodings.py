"""Telling how text is encoded, and turning it into UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator

from isotok.errors import InputError

# UTF-32 first, as its little-endian mark starts like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_CONTROL = bytes(range(0x20, 0x100))

# What cannot be decoded becomes the byte FF, which is never UTF-8. `on_error` then deals with it
# as with any other bad byte, in the one place that knows the line.
_MARK_FAULT = "isotok.mark"
codecs.register_error(_MARK_FAULT, lambda error: ("\udcff", error.end))

_NOT_TEXT = re.compile(
    rb"(?P<a_zip_archive_or_a_spreadsheet>PK\x03\x04)|(?P<a_tar_archive>.{257}ustar(?:\0|  \0))"
    rb"|(?P<a_7z_archive>7z\xbc\xaf)|(?P<a_PDF_document>%PDF-\d\.\d[\r\n])"
    rb"|(?P<an_old_Office_document>\xd0\xcf\x11\xe0)|(?P<an_SQLite_database>SQLite format 3\0)"
    rb"|(?P<an_image>\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\0)|(?P<a_program>\x7fELF)"
    rb"|(?P<lz4_data>\x04\x22\x4d\x18)"
    rb"|(?P<a_Git_LFS_pointer>version https://git-lfs\.github\.com/spec/v1\r?\noid )",
    re.DOTALL,
)


def recognise(head: bytes, declared: str) -> tuple[str, int]:
    """The encoding, and the length of the byte order mark."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding, len(mark)
    if declared in ("utf-16", "utf-32"):
        return f"{declared}-{'be' if _wide_encoding(head).endswith('be') else 'le'}", 0
    return declared, 0


def why_not_text(head: bytes) -> str | None:
    """What a file is, if it is plainly not text in a byte-wide encoding, and what to do."""
    if match := _NOT_TEXT.match(head):
        kind = str(match.lastgroup).replace("_", " ")
        remedy = "Run `git lfs pull`" if "LFS" in kind else "Extract its text, or leave it out"
        return f"{kind}, not text. {remedy}"
    if encoding := _wide_encoding(head):
        name = encoding[:6].upper()
        return f"likely {name}, as NUL bytes alternate with others. Set `encoding: {encoding}`"
    return None


def to_utf8(chunks: Iterable[bytes], encoding: str, path: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(_MARK_FAULT)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogateescape")
        yield decoder.decode(b"", final=True).encode(errors="surrogateescape")
    except UnicodeError as error:
        raise InputError(f"{path} cannot be read as {encoding}: {error}.") from None


def _is_utf8(head: bytes) -> bool:
    return "\ufffd" not in codecs.getincrementaldecoder("utf-8")("replace").decode(head)


def _wide_encoding(head: bytes) -> str:
    """Outside Latin, the high bytes of UTF-16 are other control codes, and NUL only in spaces."""
    head = head[:4096]
    if b"\0" not in head or len(head) < 4:
        return ""
    for order, high, low in (("le", head[1::2], head[::2]), ("be", head[::2], head[1::2])):
        zeros, controls = high.count(0), len(high.translate(None, _NOT_CONTROL))
        is_mostly_zero = zeros > 0.7 * len(high)
        is_alphabetic = len(high) >= 8 and controls > 0.8 * len(high) and zeros > 0.03 * len(high)
        # In any script, spaces and line ends leave NULs on one side, and the rest is not UTF-8.
        is_one_sided = zeros >= 8 and zeros > 5 * low.count(0) and not _is_utf8(head)
        if is_mostly_zero or is_alphabetic or is_one_sided:
            if low.count(0) < 0.3 * len(low):
                return f"utf-16-{order}"
            if 0.5 <= low.count(0) / len(low) < 0.6 and zeros == len(high):
                return f"utf-32-{order}"
    return ""
