"""Cutting work into tasks that are short enough for Ctrl-C to be prompt."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

SYMBOLS_PER_TASK = 1 << 18


def spans(bounds: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Runs of the items that lie between `bounds`, each of about one task's size."""
    cuts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], SYMBOLS_PER_TASK))
    return list(pairwise(sorted({0, *cuts.tolist(), len(bounds) - 1})))
