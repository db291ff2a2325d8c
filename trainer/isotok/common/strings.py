"""A column of byte strings, the form in which all text moves through isotok."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen

if TYPE_CHECKING:
    import pyarrow as pa


@frozen
class Strings:
    """The two buffers of an Arrow `large_binary` array.

    They are held by NumPy so that a run on local text need not pay for importing pyarrow.
    The first offset need not be zero.
    """

    offsets: NDArray[np.int64]
    data: NDArray[np.uint8]

    @classmethod
    def of(cls, items: Iterable[bytes | str]) -> Strings:
        return _core.strings_of(list(items))

    @classmethod
    def concat(cls, columns: Sequence[Strings]) -> Strings:
        if len(columns) < 2:
            return columns[0] if columns else cls.of([])
        lengths = np.concatenate([column.lengths for column in columns])
        return cls(offsets_of(lengths), np.concatenate([column.content for column in columns]))

    @classmethod
    def from_arrow(cls, array: pa.Array | pa.ChunkedArray) -> Strings:
        """View an array of strings or binaries that has no nulls."""
        import pyarrow as pa  # Not at the top, for start-up's sake.

        if isinstance(array, pa.ChunkedArray):
            return cls.concat([cls.from_arrow(chunk) for chunk in array.chunks])
        if len(array) == 0:
            return cls.of([])
        narrow = array.type in (pa.string(), pa.binary())
        if not narrow and array.type not in (pa.large_string(), pa.large_binary()):
            array = array.cast(pa.large_binary())
        _, offsets, data = array.buffers()
        rows = slice(array.offset, array.offset + len(array) + 1)
        bounds = np.frombuffer(offsets, np.int32 if narrow else np.int64, rows.stop)[rows]
        return cls(bounds.astype(np.int64, copy=False), np.frombuffer(data or b"", np.uint8))

    def to_arrow(self) -> pa.Array:
        import pyarrow as pa  # Not at the top, for start-up's sake.

        buffers = [None, pa.py_buffer(self.offsets - self.offsets[0]), pa.py_buffer(self.content)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def content(self) -> NDArray[np.uint8]:
        """All the strings, end to end."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    def slice(self, start: int, stop: int) -> Strings:
        return Strings(self.offsets[start : stop + 1], self.data)

    def take(self, rows: NDArray[np.int64]) -> Strings:
        return _core.take(self, rows)

    def filter(self, keep: NDArray[np.bool_]) -> Strings:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        content = self.content.tobytes()
        bounds = (self.offsets - self.offsets[0]).tolist()
        return (content[start:stop] for start, stop in pairwise(bounds))

    def __reduce__(self) -> tuple[type[Strings], tuple[object, ...]]:
        # Pickle only a slice's own bytes, not the whole buffer that it views.
        offsets = self.offsets - self.offsets[0] if self.offsets[0] else self.offsets
        return Strings, (offsets, self.content)


def offsets_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The offsets of strings of these lengths, laid end to end from 0."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
