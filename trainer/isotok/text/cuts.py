"""Where a document may be cut, so that workers can share it and no word changes."""

from collections.abc import Sequence

import numpy as np

from isotok.text.pieces import Flags, Positions
from isotok.text.steps import Gaps, Step

CONTEXT = 4
"""A cut depends on one character each way."""

_FIRST_BLOCK, _LARGEST_BLOCK = 256, 1 << 18


def find_cut(
    steps: Sequence[Step], buffer: bytes | memoryview, start: int, stop: int
) -> int | None:
    content = np.frombuffer(buffer, np.uint8)
    start, stop, size = max(start, 1), min(stop, len(content)), _FIRST_BLOCK
    while start < stop:
        end = min(start + size, stop)
        base = max(start - CONTEXT, 0)
        positions, safe = _gaps_in(steps, content[base : end - 1 + CONTEXT].tobytes())
        found = positions[safe] + base
        found = found[(found >= start) & (found < end)]
        if len(found):
            return int(found[0])
        start, size = end, min(size * 4, _LARGEST_BLOCK)
    return None


def _gaps_in(steps: Sequence[Step], block: bytes) -> tuple[Positions, Flags]:
    """A block may start or end inside a character, and may not have been validated yet."""
    text = block.decode("utf-8", "surrogateescape")
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    is_bad = codes >> 11 == 0xD800 >> 11
    codes = np.where(is_bad, np.uint32(0), codes)
    lengths = 1 + (codes >= 0x80).astype(np.int64) + (codes >= 0x800) + (codes >= 0x10000)
    pairs, which = np.unique(codes[:-1].astype(np.int64) << 32 | codes[1:], return_inverse=True)
    gaps = Gaps.between((pairs >> 32).astype(np.uint32), pairs.astype(np.uint32))
    for step in steps:
        step.cross(gaps)
    return np.cumsum(lengths[:-1]), gaps.safe[which] & ~is_bad[:-1] & ~is_bad[1:]
