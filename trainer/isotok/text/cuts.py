"""Where a document may be cut, so that workers can share it and no word changes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isotok.text.pieces import Positions
from isotok.text.steps import Gaps, Step

CONTEXT = 4
"""A cut depends on one character each way."""

_FIRST_BLOCK, _LARGEST_BLOCK = 256, 1 << 18
_MOST_VERDICTS = 1 << 16

Verdicts = dict[int, bool]
"""Whether a pair of characters may be parted. To ask the steps takes about a millisecond."""


def find_cut(
    steps: Sequence[Step], known: Verdicts, buffer: bytes | memoryview, start: int, stop: int
) -> int | None:
    content = np.frombuffer(buffer, np.uint8)
    start, stop, size = max(start, 1), min(stop, len(content)), _FIRST_BLOCK
    while start < stop:
        end = min(start + size, stop)
        base = max(start - CONTEXT, 0)
        positions, pairs = _gaps_in(content[base : end - 1 + CONTEXT].tobytes())
        inside = slice(*positions.searchsorted([start - base, end - base]))
        if (found := _first_safe(steps, known, pairs[inside])) is not None:
            return base + int(positions[inside][found])
        start, size = end, min(size * 4, _LARGEST_BLOCK)
    return None


def _gaps_in(block: bytes) -> tuple[Positions, NDArray[np.int64]]:
    """A block may start or end inside a character, and may not have been validated yet."""
    text = block.decode("utf-8", "surrogateescape")
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    is_bad = codes >> 11 == 0xD800 >> 11
    codes = np.where(is_bad, np.uint32(0), codes)
    lengths = 1 + (codes >= 0x80).astype(np.int64) + (codes >= 0x800) + (codes >= 0x10000)
    pairs = codes[:-1].astype(np.int64) << 32 | codes[1:]
    is_whole = ~is_bad[:-1] & ~is_bad[1:]
    return np.cumsum(lengths[:-1])[is_whole], pairs[is_whole]


def _first_safe(steps: Sequence[Step], known: Verdicts, pairs: NDArray[np.int64]) -> int | None:
    for index, pair in enumerate(pairs[:_FIRST_BLOCK].tolist()):
        if pair not in known:
            break
        if known[pair]:
            return index
    distinct, which = np.unique(pairs, return_inverse=True)
    gaps = Gaps.between((distinct >> 32).astype(np.uint32), distinct.astype(np.uint32))
    for step in steps:
        step.cross(gaps)
    if len(known) < _MOST_VERDICTS:
        known.update(zip(distinct.tolist(), gaps.safe.tolist(), strict=True))
    return int(gaps.safe[which].argmax()) if gaps.safe.any() else None
