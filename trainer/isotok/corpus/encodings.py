"""Recognises the encoding of text, and converts it to UTF-8."""

import codecs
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


def recognise(head: bytes, declared: str) -> tuple[str, int]:
    """The encoding, and the length of the byte order mark."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding, len(mark)
    if declared in ("utf-16", "utf-32"):
        return f"{declared}-{'be' if wide_encoding(head).endswith('be') else 'le'}", 0
    return declared, 0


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


def wide_encoding(head: bytes) -> str:
    """The UTF-16 or UTF-32 that bytes with no byte order mark look like, or "".

    The high bytes of UTF-16 are NUL in Latin text, and other control codes in most alphabets.
    """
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
