"""A text file that is one document, of any size.

It is cut only where the pipeline says that no word changes. The pipeline judges the text as it will
be counted, so any repair comes before the cut.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import (
    Chunk,
    as_chunk,
    as_document,
    blocks,
    end_of_characters,
    end_of_lines,
    fill_from_chunks,
    with_unix_newlines,
)
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError

if TYPE_CHECKING:
    from isotok.text import Pipeline

_WINDOW_BYTES = 32 << 10
_TAIL_BYTES = bytes(range(0x80, 0xC0))


def read_cut(cursor: RangeReader, pipeline: Pipeline) -> Iterator[Batch]:
    piece, size = cursor.piece, cursor.content.file.size
    if not piece.is_whole:
        # Each piece offers one cut, near its start. One that finds none is read by an earlier one.
        step = piece.stop - piece.start
        offer = partial(_first_cut, cursor, pipeline, min(step, _WINDOW_BYTES))
        start = offer(piece.start) if piece.start else cursor.start
        if start is None:
            return
        cursor.start = start
        cursor.stop = next(filter(None, map(offer, range(piece.stop, size, step))), size)
    find_end = partial(_last_cut, pipeline)
    parts: Iterator[Chunk]
    if cursor.on_error == "fail" and cursor.reading.newlines == "keep":
        parts = map(cursor.valid, cursor.blocks(find_end, bounded=False))
    else:
        repaired = fill_from_chunks(_repaired(cursor))
        parts = blocks(repaired, find_end, cursor.stop - cursor.start, bounded=False)
    for number, part in enumerate(parts):
        yield Batch(as_document(part), continues=bool(number or piece.start))


def read_whole(cursor: RangeReader) -> Iterator[Batch]:
    if cursor.piece.start:
        return
    text = bytearray()
    for block in _repaired(cursor):
        text += block.data
        if len(text) > limits.PICKED_FILE_BYTES:
            raise InputError(
                f"{cursor.path} is one document of more than {limits.PICKED_FILE_BYTES >> 20} MiB, "
                "and `deduplicate`, `holdout`, `sample` and `max_bytes` keep or drop documents "
                "whole. Set `unit` to `line` or `paragraph`."
            )
    yield Batch(as_document(as_chunk(text)))


def _repaired(cursor: RangeReader) -> Iterator[Chunk]:
    for block in cursor.blocks(end_of_lines if cursor.on_error == "skip" else end_of_characters):
        valid = cursor.valid(block)
        yield with_unix_newlines(valid) if cursor.reading.newlines == "lf" else valid


def _last_cut(pipeline: Pipeline, buffer: bytearray) -> int:
    """A cut near the end of a buffer, or 0."""
    first, stop = max(1, pipeline.cut_context), len(buffer) - pipeline.cut_context
    reach = 256
    while stop > first:
        start = max(first, stop - reach)
        if cut := pipeline.find_cut(memoryview(buffer), start, stop):
            return cut
        stop, reach = start, 8 * reach
    return 0


def _first_cut(cursor: RangeReader, pipeline: Pipeline, size: int, start: int) -> int | None:
    """A cut in a window of the file, if no repair of bad bytes can reach into that window."""
    window = cursor.content.read_at(start, size)
    if cursor.on_error == "skip":
        first, stop = window.find(b"\n") + 1, window.rfind(b"\n") + 1
    else:
        first, stop = len(window) - len(window.lstrip(_TAIL_BYTES)), end_of_characters(window)
    first = max(first, cursor.content.mark_length - start)
    text = as_chunk(window)[first:stop]
    if len(_core.find_bad_bytes(text)):
        return None
    dropped = np.empty(0, np.int64)
    if cursor.reading.newlines == "lf":
        dropped = np.flatnonzero((text[:-1] == ord("\r")) & (text[1:] == ord("\n")))
        text = with_unix_newlines(text)
    margin = max(1, pipeline.cut_context)
    if len(text) <= 2 * margin or not (
        cut := pipeline.find_cut(text.data, margin, len(text) - margin)
    ):
        return None
    dropped_before = int((dropped - np.arange(len(dropped)) < cut).sum())
    return start + first + cut + dropped_before
