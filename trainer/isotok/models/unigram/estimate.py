"""Expectation-maximization and pruning: from many pieces to the few that save the most tokens."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen
from isotok.models.unigram.lattice import Lattice
from isotok.models.unigram.seeds import highest

SCORE_UNIT = 1 << 12
"""Scores are multiples of 1 / SCORE_UNIT: short in decimal, and exact to add as 32-bit floats."""

_LEAST_COUNT = 2.0**-14
_LOG_2 = 0.6931471805599453
_ROOT_HALF = 0.7071067811865476
_TERMS = 10


@frozen
class Estimate:
    """A set of pieces, and how often each is expected to be used."""

    lattice: Lattice
    counts: NDArray[np.int64]
    """The uses of each piece, in the fixed point of the word weights."""
    unit: float
    """The count that stands for one use."""
    pool: Executor

    def probabilities(self) -> NDArray[np.float64]:
        # Half a use is taken from each piece, so that rare ones fade. This is close to
        # exp(digamma(uses)), the variational Bayes step, and needs neither function.
        uses = self.counts / self.unit
        shares = np.where(uses < 1, uses * uses / 2, uses - 0.5) + _LEAST_COUNT
        shares /= int(self.counts[1:].sum()) / self.unit + _LEAST_COUNT * len(uses)
        shares[0] = 1
        return shares

    def scores(self) -> NDArray[np.int64]:
        return np.rint(log(self.probabilities()) * SCORE_UNIT).astype(np.int64)

    def refined(self) -> Estimate:
        """The estimate after one more round of expectation-maximization."""
        counts = self.lattice.expected_counts(self.probabilities(), self.pool)
        return Estimate(self.lattice, counts, self.unit, self.pool)

    def next_size(self) -> int:
        """How many learned pieces to keep in a round: three quarters, but no unused ones."""
        in_use = np.count_nonzero(self.counts[self.lattice.symbol_count :] >= self.unit / 2)
        return min(self.lattice.learned * 3 // 4, int(in_use))

    def pruned(self, learned: int, required: Sequence[int] = ()) -> Estimate:
        """Keep the `required` pieces, and those whose loss would add the most tokens.

        Ties go by bytes.
        """
        if learned >= self.lattice.learned:
            return self
        symbols = self.lattice.symbol_count
        added = self.counts[symbols:] * (self.lattice.split_sizes(self.scores(), self.pool) - 1)
        added[[piece - symbols for piece in required]] = np.iinfo(np.int64).max
        kept = np.append(np.ones(symbols, np.bool_), highest(added, learned))
        return Estimate(self.lattice.keep(kept, self.pool), self.counts[kept], self.unit, self.pool)


def log(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The natural logarithm of positive numbers, good to about 1e-15.

    It has the same bits on every machine. IEEE 754 fixes the results of add, multiply and divide,
    but not of `log`, which differs between C libraries and between NumPy's vector paths.
    """
    fraction, exponent = np.frexp(values)
    low = fraction < _ROOT_HALF
    fraction *= 1 + low
    # log(f) = 2 (z + z^3/3 + z^5/5 + ...) with z = (f - 1) / (f + 1), and here |z| < 0.172.
    z = (fraction - 1) / (fraction + 1)
    square = z * z
    series = np.zeros_like(z)
    for term in reversed(range(_TERMS)):
        series *= square
        series += 2 / (2 * term + 1)
    result: NDArray[np.float64] = series * z + (exponent - low) * _LOG_2
    return result
