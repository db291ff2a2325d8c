"""Plain text: a whole file, its paragraphs, its lines, or what lies between separators."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import as_chunk, as_document, as_lines, with_unix_newlines
from isotok.corpus.formats import end_tokens
from isotok.corpus.formats.text_document import read_cut, read_whole
from isotok.corpus.range_reader import LINE_END, RangeReader, line_cuts
from isotok.corpus.shards import HUGGINGFACE_LINE
from isotok.errors import InputError

_BEFORE_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_BEFORE_BLANK_LINE = re.compile(rb"\n(?=[ \t\r]*\n)")

cuts = line_cuts


def read(reader: RangeReader) -> Iterator[Batch]:
    reading = reader.reading
    if reading.group_by or reading.field != "text":
        raise InputError(
            f"{reader.path} is read as plain text, which has no field "
            f"{reading.group_by or reading.field!r}. Set `format`, or make it a source of its own."
        )
    seeks_end_tokens = reading.needs_separator and not reading.is_source_code
    if reading.separator:
        return _separated(reader, reading.separator, seeks_end_tokens)
    if reading.unit != "document":
        return _READERS[reading.unit](reader)
    if (text := _small_document(reader)) is not None:
        batches = iter([Batch(as_document(as_chunk(text)))])
    else:
        batches = read_whole(reader) if reader.filter else read_cut(reader)
    return end_tokens.checked(batches, reader) if seeks_end_tokens else batches


def _small_document(reader: RangeReader) -> bytes | None:
    """The text of a small file that detection has already read whole, if it needs no repair."""
    opened, reading = reader.opened, reader.reading
    is_in_hand = opened.is_plain and len(opened.binary_head) == opened.file.size
    is_as_stored = (reading.unit, reading.newlines) == ("document", "keep")
    if is_in_hand and is_as_stored and reader.span.is_whole:
        with suppress(UnicodeDecodeError):
            opened.head.decode()
            return opened.head
    return None


def _lines(reader: RangeReader) -> Iterator[Batch]:
    reader.align(LINE_END)
    for chunk in reader.chunks():
        yield Batch(_core.split_lines(reader.valid(chunk)))


def _huggingface_lines(reader: RangeReader) -> Iterator[Batch]:
    if reader.opened.encoding == "utf-8":
        reader.start = 0
    reader.align(LINE_END)
    reader.cr_ends_lines = False
    for chunk in map(reader.valid, reader.chunks()):
        yield Batch(
            as_lines(with_unix_newlines(chunk) if reader.reading.newlines == "lf" else chunk)
        )


def _paragraphs(reader: RangeReader) -> Iterator[Batch]:
    reader.align(_BEFORE_EMPTY_LINE)
    for chunk in reader.chunks(partial(_last_end, _BEFORE_BLANK_LINE)):
        yield Batch(_core.split_paragraphs(reader.valid(chunk)))


def _separated(reader: RangeReader, separator: str, seeks_end_tokens: bool) -> Iterator[Batch]:
    """The texts between the lines that equal `separator`, each without its last line break."""
    line = re.escape(separator.encode())
    before = re.compile(rb"\n(?=%s\r?\n)" % line)
    # The search is far faster if the pattern starts with the separator's own bytes.
    whole_line = re.compile(rb"%s(?<![^\n]%s)(?:\r?\n|\Z)" % (line, line))
    reader.align(before)
    for chunk in reader.chunks(partial(_last_end, before)):
        text = reader.valid(chunk).tobytes()
        if seeks_end_tokens:
            end_tokens.refuse(b"\n%s\n" % text, reader.lines, reader)
        texts = whole_line.split(text)
        yield Batch(Strings.of(t[:-1].removesuffix(b"\r") if t[-1:] == b"\n" else t for t in texts))


def _last_end(boundary: re.Pattern[bytes], buffer: memoryview) -> int:
    for start in (max(0, len(buffer) - 8192), 0):
        if end := max((m.end() for m in boundary.finditer(buffer, start)), default=0):
            return end
    return 0


_READERS = {"line": _lines, "paragraph": _paragraphs, HUGGINGFACE_LINE: _huggingface_lines}
