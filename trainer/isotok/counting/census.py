"""How many words each `min_word_count` would leave, found without gathering them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from isotok.counting.tasks import weigh
from isotok.engine import Executor
from isotok.engine.blocks import Extent, Key, Parcel

MemoryNeeded = Callable[[int, int], float]
"""The bytes that learning takes, from the number of words and their total length."""


class Census:
    def __init__(
        self, sums: Iterable[Parcel], factors: Mapping[Key, int], unit: int, executor: Executor
    ) -> None:
        self._words: Counter[int] = Counter()
        self._word_bytes: Counter[int] = Counter()
        for words, word_bytes in executor.map(partial(_histogram, factors, unit), sums):
            self._words.update(words)
            self._word_bytes.update(word_bytes)

    def kept_by(self, min_word_count: int) -> Extent:
        counts = [count for count in self._words if max(count, 1) >= min_word_count]
        return Extent(sum(self._words[n] for n in counts), sum(self._word_bytes[n] for n in counts))

    def least_that_fits(self, memory_needed: MemoryNeeded, memory: int) -> int | None:
        """The lowest `min_word_count` at which some words are left and learning fits."""
        left = self.kept_by(1)
        words, word_bytes = left.words, left.word_bytes
        for count in sorted(self._words):
            words -= self._words[count]
            word_bytes -= self._word_bytes[count]
            # A threshold of 1 drops nothing, not even a word weighted down to below 1.
            if count and words and memory_needed(words, word_bytes) <= memory:
                return count + 1
        return None


def _histogram(
    factors: Mapping[Key, int], unit: int, sums: Parcel
) -> tuple[dict[int, int], dict[int, int]]:
    """The words, and their bytes, by whole number of occurrences at weight 1."""
    table = weigh(factors, 1, sums.load())
    counts, bins, words = np.unique(table.counts // unit, return_inverse=True, return_counts=True)
    word_bytes = np.zeros(len(counts), np.int64)
    np.add.at(word_bytes, bins, table.words.lengths)
    return (
        dict(zip(counts.tolist(), words.tolist(), strict=True)),
        dict(zip(counts.tolist(), word_bytes.tolist(), strict=True)),
    )
