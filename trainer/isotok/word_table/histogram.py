"""The size of a word table at each sampling threshold, found without gathering its words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.word_table import WordTable
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Executor
from isotok.models import alphabet
from isotok.models.options import Seen
from isotok.word_table.weighing import Weighing, priorities

THRESHOLDS = np.array(
    [*range(1, 128), *(top << shift for shift in range(57) for top in range(128, 256)), 2**64 - 1],
    np.uint64,
)
"""The possible sampling thresholds: the numbers of at most 8 significant bits.

They are few enough to be the bins of one histogram, and the large ones are less than 1% apart.
They shape results, so they can never change.
"""


@dataclass
class Histogram:
    """The words that pass `min_word_count`, by the sampling threshold that would drop them."""

    sizes: NDArray[np.int64] = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    """Two rows, words and bytes, with a column for each of `THRESHOLDS` up to the last in use."""
    characters: dict[str, Seen] = field(default_factory=dict)
    text: Counter[GroupId] = field(default_factory=Counter)
    """Each group's bytes of text. It is counted only if `min_word_count` is set."""
    dropped_text: Counter[GroupId] = field(default_factory=Counter)

    def add(self, other: Histogram) -> None:
        shorter, self.sizes = sorted([self.sizes, other.sizes.copy()], key=np.size)
        self.sizes[:, : shorter.shape[1]] += shorter
        self.characters = alphabet.combine([self.characters, other.characters])
        self.text.update(other.text)
        self.dropped_text.update(other.dropped_text)

    def size_at(self, threshold: int) -> TableSize:
        dropped = int(THRESHOLDS.searchsorted(np.uint64(threshold), "right"))
        return TableSize(*self.sizes[:, dropped:].sum(1).tolist())

    def lowest_threshold(self, fits: Callable[[TableSize], bool]) -> int:
        """The threshold of the largest sample that fits. That sample may be empty."""
        left = self.sizes.sum(1, keepdims=True) - self.sizes.cumsum(1)
        for threshold, size in zip(THRESHOLDS.tolist(), left.T.tolist(), strict=False):
            if not size[0] or fits(TableSize(*size)):
                return int(threshold)
        return 1

    def threshold_for(self, most_words: int) -> int:
        return self.lowest_threshold(lambda size: size.words <= most_words)

    def most_words_that_fit(self, fits: Callable[[TableSize], bool]) -> int | None:
        """The roundest `max_distinct_words` that gives the largest sample that fits, if any."""
        threshold = self.lowest_threshold(fits)
        words, too_many = self.size_at(threshold).words, self.size_at(threshold - 1).words
        rounded_up = (-(-words // 10**zeros) * 10**zeros for zeros in range(len(str(words))))
        return max((most for most in rounded_up if most < too_many), default=words) or None


def histograms_of(
    sums: Sequence[BlockRef[WordBlock]],
    weighings: Sequence[Weighing],
    executor: Executor,
    characters: bool = False,
    advance: Callable[[int], object] = lambda blocks: None,
) -> list[Histogram]:
    """A histogram for each weighing, from one pass. The weighings' thresholds are ignored."""
    totals = [Histogram() for _ in weighings]
    for of_block in executor.map(partial(_of_block, weighings, characters), sums):
        for total, histogram in zip(totals, of_block, strict=True):
            total.add(histogram)
        advance(1)
    return totals


def _of_block(
    weighings: Sequence[Weighing], characters: bool, block: BlockRef[WordBlock]
) -> list[Histogram]:
    sums = block.load()
    return [_of_sums(weighing, characters, sums) for weighing in weighings]


def _of_sums(weighing: Weighing, characters: bool, sums: WordBlock) -> Histogram:
    table = weighing.frequent(weighing.mix(sums))
    bins = THRESHOLDS.searchsorted(priorities(table))
    # The bytes are added as floats, which is exact below 2**53.
    sizes = np.array([np.bincount(bins), np.bincount(bins, table.words.lengths)], np.int64)
    histogram = Histogram(sizes)
    if characters:
        histogram.characters = alphabet.characters(table)
    if weighing.min_word_count > 1:
        kept = np.sort(_core.sampling_hashes(table.words))
        for key, part in weighing.parts(sums).items():
            hashes = _core.sampling_hashes(part.words)
            is_dropped = kept.searchsorted(hashes) == kept.searchsorted(hashes, "right")
            histogram.text[key] = _bytes_of_text(part)
            histogram.dropped_text[key] = _bytes_of_text(part.filter(is_dropped))
    return histogram


def _bytes_of_text(table: WordTable) -> int:
    return int((table.words.lengths.astype(np.uint64) * table.counts).sum())
