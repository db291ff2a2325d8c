"""The step from a block of sums to its part of a word table: weigh, drop rare words, sample.

Threshold sampling keeps a word of count c with probability c / T, and then counts it T times.
A word with c >= T stays as it is. Every sum over words, such as a pair's count, is thus unbiased.
The word's hash stands in for chance, so that every run draws the same sample.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen_value
from isotok.common.word_table import WordTable
from isotok.counting.word_blocks import WordBlock
from isotok.dataset.mixture import GroupId


@frozen_value
class Weighing:
    """The weights, minimum count and sampling threshold that turn sums into a word table.

    Each word is treated on its own, so any worker can weigh any block.
    """

    factors: Mapping[GroupId, int]
    unit: int = 1
    min_word_count: int = 1
    threshold: int = 1
    """The weighted count below which words are sampled. At 1, every word is kept."""

    def apply(self, sums: WordBlock) -> WordTable:
        """The block's part of the table, in no particular order."""
        return sample(self.frequent(self.mix(sums)), self.threshold)

    def mix(self, sums: WordBlock) -> WordTable:
        """Add up the groups, each times its factor."""
        table = sums.weighed(self.factors)
        return WordTable(table.words, table.counts, self.unit)

    def parts(self, sums: WordBlock) -> dict[GroupId, WordTable]:
        """The table of each group that has a weight."""
        return sums.tables_of(self.factors)

    def frequent(self, table: WordTable) -> WordTable:
        # A `min_word_count` of 1 drops nothing, not even a word weighted down to below 1.
        least = self.min_word_count * self.unit if self.min_word_count > 1 else 1
        return table.filter(table.counts >= least)


def priorities(table: WordTable) -> NDArray[np.uint64]:
    """For each word, the least threshold that drops it."""
    return _core.priorities(_core.sampling_hashes(table.words), table.counts)


def sample(table: WordTable, threshold: int) -> WordTable:
    if threshold == 1:
        return table
    kept = table.filter(priorities(table) > threshold)
    return WordTable(kept.words, np.maximum(kept.counts, np.uint64(threshold)), table.unit)
