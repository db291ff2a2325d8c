"""Where a document may be cut, so that workers can share it and no word changes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isotok.text.steps import Gaps, Step
from isotok.text.unicode import Positions

CONTEXT = 4
"""Whether a cut is safe depends on one character, of up to this many bytes, on each side."""

_FIRST_WINDOW, _LARGEST_WINDOW = 256, 1 << 18
_FEW_VERDICTS, _MOST_VERDICTS = 1 << 9, 1 << 16

Verdicts = dict[int, bool]
"""A cache of whether a cut between two characters is safe. Asking the steps takes about 1 ms."""


def find_cut(
    steps: Sequence[Step], known: Verdicts, buffer: bytes | memoryview, start: int, stop: int
) -> int | None:
    """The first safe cut in [start, stop), or None. New verdicts are added to `known`."""
    content = np.frombuffer(buffer, np.uint8)
    start, stop, size = max(start, 1), min(stop, len(content)), _FIRST_WINDOW
    # Nearly always, a cut between two ASCII characters comes within a few bytes.
    for at, (left, right) in enumerate(pairwise(content[start - 1 : stop][:32].tolist()), start):
        if (left | right) >= 0x80 or (is_safe := known.get(left << 32 | right)) is None:
            break
        if is_safe:
            return at
    while start < stop:
        end = min(start + size, stop)
        base = max(start - CONTEXT, 0)
        positions, pairs = _gaps_in(content[base : end - 1 + CONTEXT].tobytes())
        inside = slice(*positions.searchsorted([start - base, end - base]))
        if (found := _first_safe(steps, known, pairs[inside])) is not None:
            return base + int(positions[inside][found])
        start, size = end, min(size * 4, _LARGEST_WINDOW)
    return None


def _gaps_in(window: bytes) -> tuple[Positions, NDArray[np.int64]]:
    """The position of each gap and its two characters. Partial or invalid UTF-8 has no gaps."""
    text = window.decode("utf-8", "surrogateescape")
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    is_bad = codes >> 11 == 0xD800 >> 11
    codes = np.where(is_bad, np.uint32(0), codes)
    lengths = 1 + (codes >= 0x80).astype(np.int64) + (codes >= 0x800) + (codes >= 0x10000)
    pairs = codes[:-1].astype(np.int64) << 32 | codes[1:]
    is_whole = ~is_bad[:-1] & ~is_bad[1:]
    return np.cumsum(lengths[:-1])[is_whole], pairs[is_whole]


def _first_safe(steps: Sequence[Step], known: Verdicts, pairs: NDArray[np.int64]) -> int | None:
    for index, pair in enumerate(pairs[:_FIRST_WINDOW].tolist()):
        if pair not in known:
            break
        if known[pair]:
            return index
    # Once there have been many questions, judge all ASCII pairs at once. That costs far less than
    # the hundreds of small questions that it saves.
    lacks_ascii = _FEW_VERDICTS <= len(known) < _MOST_VERDICTS and 0x7F not in known
    ascii = np.arange(0x80 if lacks_ascii else 0)
    asked = np.concatenate([pairs, (ascii[:, None] << 32 | ascii).ravel()])
    distinct, which = np.unique(asked, return_inverse=True)
    gaps = Gaps.between((distinct >> 32).astype(np.uint32), distinct.astype(np.uint32))
    for step in steps:
        step.judge_cuts(gaps)
    if len(known) < _MOST_VERDICTS:
        known.update(zip(distinct.tolist(), gaps.safe.tolist(), strict=True))
    is_safe = gaps.safe[which[: len(pairs)]]
    return int(is_safe.argmax()) if is_safe.any() else None
