"""Plain text: a whole file, its paragraphs or its lines."""

import re
from collections.abc import Iterator
from contextlib import suppress

from isotok import _core
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import as_chunk, as_document, as_lines, with_unix_newlines
from isotok.corpus.formats.request import Request
from isotok.corpus.formats.text_document import read_cut, read_whole
from isotok.corpus.range_reader import LINE_END, RangeReader
from isotok.corpus.shards import HUGGINGFACE_LINE
from isotok.errors import InputError

_BEFORE_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_BEFORE_BLANK_LINE = re.compile(rb"\n(?=[ \t\r]*\n)")


def read(request: Request) -> Iterator[Batch]:
    reading = request.reading
    if reading.group_by or reading.field != "text":
        raise InputError(
            f"{request.piece.file.path} is read as plain text, which has no field "
            f"{reading.group_by or reading.field!r}. Set `format`, or make it a source of its own."
        )
    if (text := _small_document(request)) is not None:
        return iter([Batch(as_document(as_chunk(text)))])
    cursor = request.cursor()
    if reading.unit == "document":
        return read_whole(cursor) if request.is_picked else read_cut(cursor, request.pipeline)
    return _READERS[reading.unit](cursor)


def _small_document(request: Request) -> bytes | None:
    """Recognising a small file has read all of it, and most need nothing more."""
    content, reading = request.content, request.reading
    is_in_hand = content.is_plain and len(content.binary_head) == content.file.size
    is_as_stored = (reading.unit, reading.newlines) == ("document", "keep")
    if is_in_hand and is_as_stored and request.piece.is_whole:
        with suppress(UnicodeDecodeError):
            content.head.decode()
            return content.head
    return None


def _lines(cursor: RangeReader) -> Iterator[Batch]:
    cursor.align(LINE_END)
    for block in cursor.blocks():
        yield Batch(_core.split_lines(cursor.valid(block)))


def _huggingface_lines(cursor: RangeReader) -> Iterator[Batch]:
    if cursor.content.encoding == "utf-8":
        cursor.start = 0
    cursor.align(LINE_END)
    cursor.cr_ends_lines = False
    for block in map(cursor.valid, cursor.blocks()):
        yield Batch(
            as_lines(with_unix_newlines(block) if cursor.reading.newlines == "lf" else block)
        )


def _paragraphs(cursor: RangeReader) -> Iterator[Batch]:
    cursor.align(_BEFORE_EMPTY_LINE)
    for block in cursor.blocks(_end_of_paragraphs):
        yield Batch(_core.split_paragraphs(cursor.valid(block)))


def _end_of_paragraphs(buffer: bytearray) -> int:
    for start in (max(0, len(buffer) - 8192), 0):
        if end := max((m.end() for m in _BEFORE_BLANK_LINE.finditer(buffer, start)), default=0):
            return end
    return 0


_READERS = {"line": _lines, "paragraph": _paragraphs, HUGGINGFACE_LINE: _huggingface_lines}
