"""Reads a stream of bytes in chunks that end where a record does."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.batches import BATCH_BYTES

Chunk = NDArray[np.uint8]

Fill = Callable[[memoryview], int]
"""Writes the next bytes of a stream into a buffer, and gives their number: 0 at the end."""

FindEnd = Callable[[memoryview], int]
"""Gives the length of the whole records at the start of a buffer, which may be 0."""

_KEPT_BYTES = 32 << 20


class RecordTooLong(Exception):
    """No record ends within the size limit. The caller adds the file and line."""


class ReusedBuffer:
    """Memory that is reused, since getting fresh pages costs more than filling them."""

    def __init__(self) -> None:
        self._bytes = np.empty(0, np.uint8)

    def take(self, size: int) -> Chunk:
        """An array of `size` bytes, which may overlap the last array. Only a huge one is freed."""
        if not size <= len(self._bytes) <= max(size, _KEPT_BYTES):
            self._bytes = np.empty(size, np.uint8)
        return self._bytes[:size]


def read_chunks(
    fill: Fill, find_end: FindEnd, size_hint: int = BATCH_BYTES, limit: int | None = None
) -> Iterator[Chunk]:
    """Yield chunks of whole records in one reused buffer, which grows until a record fits.

    Raises `RecordTooLong` for a record of more than `limit` bytes.
    """
    memory = ReusedBuffer()
    buffer = memory.take(min(size_hint + 1, BATCH_BYTES)).data
    held = 0
    while True:
        while held < len(buffer) and (count := fill(buffer[held:])):
            held += count
        is_last = held < len(buffer)
        end = held if is_last else find_end(buffer)
        if end:
            yield as_chunk(buffer[:end])
        if is_last:
            return
        held -= end
        size = max(BATCH_BYTES, 2 * held)
        if limit is not None:
            if held > limit:
                raise RecordTooLong
            size = min(size, limit + 1)
        rest, buffer = buffer[end:], memory.take(size).data
        buffer[:held] = rest
        del rest


def fill_from_range(stream: BinaryIO, start: int, stop: int) -> Fill:
    """A `Fill` that reads a range of a seekable stream."""

    def fill(buffer: memoryview) -> int:
        nonlocal start
        stream.seek(start)
        count: int = stream.readinto(buffer[: stop - start])  # type: ignore[attr-defined]
        start += count
        return count

    return fill


def fill_from_chunks(chunks: Iterable[bytes | Chunk]) -> Fill:
    """A `Fill` that copies from chunks of any size."""
    views = (memoryview(chunk) for chunk in chunks if len(chunk))  # type: ignore[arg-type]
    rest = nothing = memoryview(b"")

    def fill(buffer: memoryview) -> int:
        nonlocal rest
        rest = rest or next(views, nothing)
        count = min(len(buffer), len(rest))
        buffer[:count] = rest[:count]
        rest = rest[count:]
        return count

    return fill


def end_of_lines(buffer: memoryview) -> int:
    """The offset just after the last line feed, or 0."""
    return _core.end_of_lines(as_chunk(buffer))


def end_of_characters(buffer: bytes | memoryview) -> int:
    """An offset near the end that is inside neither a UTF-8 sequence nor a CRLF."""
    for back in range(1, min(4, len(buffer)) + 1):
        if buffer[-back] >= 0xC0:
            return len(buffer) - back
    return len(buffer) - (buffer[-1:] == b"\r")


def as_chunk(data: bytes | bytearray | memoryview) -> Chunk:
    return np.frombuffer(data, np.uint8)


def as_document(chunk: Chunk) -> Strings:
    return Strings(np.array([0, len(chunk)], np.int64), chunk)


def as_lines(chunk: Chunk) -> Strings:
    """A view of the lines, each with its terminator."""
    return Strings(_core.line_offsets(chunk), chunk)


def with_unix_newlines(chunk: Chunk) -> Chunk:
    return _core.unify_newlines(as_document(chunk)).data
