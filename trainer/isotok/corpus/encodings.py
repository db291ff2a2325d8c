"""Reads the byte order mark of a file, and converts its text to UTF-8."""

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
NEED_MARK = ("utf-16", "utf-32")
"""The encodings whose names leave the byte order open."""

# What cannot be decoded becomes the byte FF, which is never UTF-8. `on_error` then deals with it
# as with any other bad byte, in the one place that knows the line.
_MARK_FAULT = "isotok.mark"
codecs.register_error(_MARK_FAULT, lambda error: ("\udcff", error.end))


def recognise(head: bytes, declared: str) -> tuple[str, int]:
    """The encoding and the length of the byte order mark. A mark outranks `declared`."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding, len(mark)
    # `detect` refuses a text file whose byte order is unknown. Any order will do to open it.
    return (f"{declared}-le" if declared in NEED_MARK else declared), 0


def to_utf8(chunks: Iterable[bytes], encoding: str, path: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(_MARK_FAULT)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogateescape")
        yield decoder.decode(b"", final=True).encode(errors="surrogateescape")
    except UnicodeError as error:
        raise InputError(f"{path} cannot be read as {encoding}: {error}.") from None
