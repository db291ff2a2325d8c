"""The pieces that training starts from: the substrings that cover the most text."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.models.unigram import threads
from isotok.models.unigram.flat_words import FlatWords, run_starts
from isotok.progress import Advance


class Substrings(NamedTuple):
    """Substrings in byte order. Each begins the sorted suffixes from `first` to `last - 1`."""

    first: NDArray[np.uint32]
    last: NDArray[np.uint32]
    lengths: NDArray[np.uint32]
    counts: NDArray[np.int64]

    @classmethod
    def concat(cls, parts: Sequence[Substrings]) -> Substrings:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def filter(self, keep: NDArray[np.bool_]) -> Substrings:
        return Substrings(self.first[keep], self.last[keep], self.lengths[keep], self.counts[keep])

    @property
    def coverage(self) -> NDArray[np.int64]:
        return self.counts * self.lengths


def highest(values: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    """Mark the `count` highest values. Ties go to the earlier."""
    if not 0 < count < len(values):
        return np.full(len(values), count > 0)
    cut = np.partition(values, -count)[-count]
    marked: NDArray[np.bool_] = values > cut
    marked[np.flatnonzero(values == cut)[: count - np.count_nonzero(marked)]] = True
    return marked


def find_seeds(
    text: FlatWords,
    symbol_count: int,
    *,
    limit: int,
    max_length: int,
    min_count: int,
    pool: Executor,
    advance: Advance,
) -> tuple[Substrings, NDArray[np.uint32]]:
    """At most `limit` substrings, and the positions of the sorted suffixes that they refer to."""
    positions, bounds = pool.submit(_core.group_suffixes, text.symbols, symbol_count).result()
    steps = run_starts(text.weights)
    step_starts, step_weights = text.starts[steps], text.weights[steps]
    # The least coverage that can still be kept. It only spares work: a task that reads an older,
    # lower value returns extra substrings, which are dropped anyway.
    floor = 0

    def search(groups: NDArray[np.int64]) -> Substrings:
        found = _core.find_substrings(
            text.symbols,
            positions,
            groups,
            step_starts,
            step_weights,
            symbol_count,
            max_length,
            min_count,
            floor,
            limit,
            threads.SYMBOLS_PER_TASK,
        )
        advance(int(groups[-1] - groups[0]))
        return Substrings(*found)

    def best(parts: list[Substrings]) -> Substrings:
        found = Substrings.concat(parts)
        return found.filter(highest(found.coverage, limit))

    advance(int(bounds[1]))
    bounds = bounds[1:]  # nothing starts with a break
    parts = [search(bounds[:1])]
    for found in pool.map(
        search, [bounds[start : stop + 1] for start, stop in threads.spans(bounds)]
    ):
        parts.append(found)
        if sum(len(part.counts) for part in parts) > limit * 3 // 2:
            parts = [best(parts)]
            floor = int(parts[0].coverage.min())
    return best(parts), positions
