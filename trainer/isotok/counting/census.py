"""How many words each `min_word_count` would leave, found without gathering them."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from isotok.counting.counts import Counts, weigh
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Executor


class Census:
    def __init__(self, counts: Counts, executor: Executor) -> None:
        task = partial(_histogram, counts.mixture.factors, counts.mixture.unit)
        self._words: Counter[int] = Counter()
        self._word_bytes: Counter[int] = Counter()
        for words, word_bytes in executor.map(task, counts.sums):
            self._words.update(words)
            self._word_bytes.update(word_bytes)

    def kept_by(self, min_word_count: int) -> TableSize:
        counts = [count for count in self._words if max(count, 1) >= min_word_count]
        return TableSize(
            sum(self._words[n] for n in counts), sum(self._word_bytes[n] for n in counts)
        )

    def least_that_fits(self, fits: Callable[[TableSize], bool]) -> int | None:
        """The lowest `min_word_count` at which some words are left and learning fits."""
        left = self.kept_by(1)
        words, word_bytes = left.words, left.word_bytes
        for count in sorted(self._words):
            words -= self._words[count]
            word_bytes -= self._word_bytes[count]
            # A threshold of 1 drops nothing, not even a word weighted down to below 1.
            if count and words and fits(TableSize(words, word_bytes)):
                return count + 1
        return None


def _histogram(
    factors: Mapping[GroupId, int], unit: int, sums: BlockRef[WordBlock]
) -> tuple[dict[int, int], dict[int, int]]:
    """The words, and their bytes, by whole number of occurrences at weight 1."""
    table = weigh(factors, 1, sums)
    counts, bins, words = np.unique(table.counts // unit, return_inverse=True, return_counts=True)
    word_bytes = np.zeros(len(counts), np.int64)
    np.add.at(word_bytes, bins, table.words.lengths)
    return (
        dict(zip(counts.tolist(), words.tolist(), strict=True)),
        dict(zip(counts.tolist(), word_bytes.tolist(), strict=True)),
    )
