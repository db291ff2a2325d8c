"""The word table as one array of symbols, with a weight for each word."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen
from isotok.common.word_table import WordTable

_TOTAL_WEIGHT_BITS = 53
"""The bits of the total weight. Any count times a piece's length then fits in 63 bits."""


@frozen
class FlatWords:
    symbols: NDArray[np.uint32]
    """Numbers in the alphabet, from 1. A 0 ends each word, and stands for an unknown character."""
    starts: NDArray[np.int64]
    weights: NDArray[np.int64]
    """The counts in fixed point, so that shares of them can be summed in any order."""
    unit: Fraction
    """The weight of one occurrence."""

    @classmethod
    def of(cls, table: WordTable, codes: list[int], byte_level: bool) -> FlatWords:
        """Flatten a table. `codes` are the alphabet's bytes or code points, in ascending order."""
        symbol_of = np.zeros(max(codes, default=0) + 1, np.uint32)
        symbol_of[codes] = np.arange(1, len(codes) + 1)
        symbols, starts = _core.to_symbols(table.words, symbol_of, byte_level)

        steps = [*run_starts(table.counts).tolist(), len(table)]
        total = sum(int(table.counts[a]) * int(starts[b] - starts[a]) for a, b in pairwise(steps))
        shift = _TOTAL_WEIGHT_BITS - total.bit_length()
        weights = table.counts << shift if shift >= 0 else np.maximum(table.counts >> -shift, 1)
        return cls(symbols, starts, weights.view(np.int64), table.unit * Fraction(2) ** shift)


def run_starts(values: NDArray[np.uint64] | NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run of equal values starts. In canonical order there are few."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
