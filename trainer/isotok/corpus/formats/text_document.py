"""A text file that is one document, of any size.

It is read in parts, cut where the pipeline says that cutting changes no word. The pipeline must see
the text that will be counted, so bad bytes and line ends are repaired before a cut is chosen.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import (
    Chunk,
    RecordTooLong,
    as_chunk,
    as_document,
    end_of_characters,
    end_of_lines,
    fill_from_chunks,
    read_chunks,
    with_unix_newlines,
)
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError
from isotok.text import ReadingPipeline

_WINDOW_BYTES = 32 << 10
_TAIL_BYTES = bytes(range(0x80, 0xC0))


def read_cut(reader: RangeReader) -> Iterator[Batch]:
    """Yield the reader's range of the document, in parts."""
    span, size = reader.span, reader.opened.file.size
    if not span.is_whole:
        # A range is read from the first cut near its start. If there is no such cut, the reader of
        # an earlier range reads on through this range.
        step = span.stop - span.start
        cut_near = partial(_first_cut, reader, min(step, _WINDOW_BYTES))
        start = cut_near(span.start) if span.start else reader.start
        if start is None:
            return
        reader.start = start
        reader.stop = next(filter(None, map(cut_near, range(span.stop, size, step))), size)
    find_end = partial(_last_cut, reader.pipeline)
    parts: Iterator[Chunk]
    if reader.on_error == "fail" and reader.reading.newlines == "keep":
        parts = map(reader.valid, reader.chunks(find_end, bounded=False))
    else:
        repaired = fill_from_chunks(_repaired(reader))
        parts = read_chunks(repaired, find_end, reader.stop - reader.start, reader.most_held)
    try:
        for number, part in enumerate(parts):
            yield Batch(as_document(part), continues=bool(number or span.start))
    except RecordTooLong:
        raise reader.over_budget(reader.lines + 1) from None


def read_whole(reader: RangeReader) -> Iterator[Batch]:
    """Yield the whole document, for a filter to hash. The first range reads it all."""
    if reader.span.start:
        return
    text, needed = bytearray(), reader.filter and reader.filter.bytes_needed
    for chunk in _repaired(reader):
        text += chunk.data
        if needed and len(text) >= needed:
            break
        if len(text) > limits.FILTERED_FILE_BYTES:
            raise InputError(
                f"{reader.path} is one document of more than {limits.FILTERED_FILE_BYTES >> 20} "
                "MiB. `deduplicate`, `deduplicate_lines`, `holdout`, `sample` and `max_bytes` "
                "must hold each document whole. "
                "Set `unit` to `line` or `paragraph`."
            )
    yield Batch(as_document(as_chunk(text)))


def _repaired(reader: RangeReader) -> Iterator[Chunk]:
    for chunk in reader.chunks(end_of_lines if reader.on_error == "skip" else end_of_characters):
        valid = reader.valid(chunk)
        yield with_unix_newlines(valid) if reader.reading.newlines == "lf" else valid


def _last_cut(pipeline: ReadingPipeline, buffer: memoryview) -> int:
    """A cut near the end of a buffer, or 0."""
    first, stop = max(1, pipeline.cut_context), len(buffer) - pipeline.cut_context
    reach = 256
    while stop > first:
        start = max(first, stop - reach)
        if cut := pipeline.find_cut(buffer, start, stop):
            return cut
        stop, reach = start, 8 * reach
    return 0


def _first_cut(reader: RangeReader, size: int, start: int) -> int | None:
    """The first cut in `size` bytes from `start`. None if there is none, or if a byte is bad."""
    pipeline, window = reader.pipeline, reader.opened.read_at(start, size)
    if reader.on_error == "skip":
        first, stop = window.find(b"\n") + 1, window.rfind(b"\n") + 1
    else:
        first, stop = len(window) - len(window.lstrip(_TAIL_BYTES)), end_of_characters(window)
    first = max(first, reader.opened.mark_length - start)
    text = as_chunk(window)[first:stop]
    if len(_core.find_bad_bytes(text)):
        return None
    dropped = np.empty(0, np.int64)
    if reader.reading.newlines == "lf":
        dropped = np.flatnonzero((text[:-1] == ord("\r")) & (text[1:] == ord("\n")))
        text = with_unix_newlines(text)
    margin = max(1, pipeline.cut_context)
    if len(text) <= 2 * margin or not (
        cut := pipeline.find_cut(text.data, margin, len(text) - margin)
    ):
        return None
    dropped_before = int((dropped - np.arange(len(dropped)) < cut).sum())
    return start + first + cut + dropped_before
