"""Megatron's indexed dataset: bare ids in `.bin`, and the place of each sequence in `.idx`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import offsets_of
from isotok.token_shards.formats import Append, ShardFiles, ShardFormat, Sink, Tokens

_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_DTYPE_CODES = {"uint16": 8, "int32": 4}
_LONGEST_SEQUENCE = 2**31 - 1


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    ends: list[NDArray[np.int64]] = []
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        data.write(tokens.ids)
        ends.append(tokens.ends + total)
        total += len(tokens.ids)

    with files.create(".bin") as data:
        yield append
    with files.create(".idx") as index:
        _write_index(index, np.concatenate(ends), files)


def _write_index(index: Sink, ends: NDArray[np.int64], files: ShardFiles) -> None:
    """A document is one sequence, unless its length is too large for an int32."""
    documents = ends - np.append(0, ends[:-1])
    sequences = -(-documents // _LONGEST_SEQUENCE)
    first = offsets_of(sequences)
    lengths = np.full(first[-1], _LONGEST_SEQUENCE, np.int64)
    lengths[first[1:] - 1] = documents - (sequences - 1) * _LONGEST_SEQUENCE
    code = _DTYPE_CODES[files.dtype.name]
    index.write(_MAGIC + struct.pack("<QBQQ", _VERSION, code, len(lengths), len(first)))
    index.write(lengths.astype(np.int32))
    index.write(offsets_of(lengths)[:-1] * files.dtype.itemsize)
    index.write(first)


# Megatron's own preprocessing takes uint16 only below 65,500 tokens.
FORMAT = ShardFormat(_open, {"uint16": 65_499, "int32": 2**31})
