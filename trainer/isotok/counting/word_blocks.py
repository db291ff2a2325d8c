"""The blocks that counting tasks exchange, and the counters that fill them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen
from isotok.common.small_numbers import SmallNumbers
from isotok.common.strings import Strings, offsets_of
from isotok.common.word_table import WordTable
from isotok.corpus.batches import BATCH_BYTES, Batch
from isotok.dataset.mixture import GroupId
from isotok.engine import Yields
from isotok.engine.shuffle import Parts
from isotok.text import Pipeline, WordCounter

_SMALL_BATCH = 2**13
_EMPTY_COUNTER = 500  # The bytes that a group's counter takes while it is empty.


@dataclass(frozen=True, slots=True)
class TableSize:
    words: int = 0
    word_bytes: int = 0

    @property
    def nbytes(self) -> int:
        """Besides its bytes, each word has an offset and a count."""
        return self.word_bytes + 16 * self.words

    def __add__(self, other: TableSize) -> TableSize:
        return TableSize(self.words + other.words, self.word_bytes + other.word_bytes)


@frozen
class WordBlock:
    """Unweighted counts of some words, kept apart by source and group.

    All groups share one set of buffers, so that thousands of small ones cost little.
    """

    groups: list[GroupId]
    """The groups, in the order of their rows. Only a block of partial counts lists one twice."""
    bounds: NDArray[np.int64]
    """Group i has rows `bounds[i]` to `bounds[i + 1]`."""
    words: Strings
    counts: NDArray[np.uint64]

    @classmethod
    def of(cls, groups: Sequence[GroupId], tables: Sequence[WordTable]) -> WordBlock:
        bounds = offsets_of(np.array([len(table) for table in tables], np.int64))
        counts = np.concatenate([np.empty(0, np.uint64), *(table.counts for table in tables)])
        return cls(list(groups), bounds, Strings.concat([table.words for table in tables]), counts)

    @property
    def tables(self) -> dict[GroupId, WordTable]:
        return self.tables_of(self.groups)

    def tables_of(self, groups: Iterable[GroupId]) -> dict[GroupId, WordTable]:
        """The table of each given group that has words in this block."""
        return {
            group: WordTable(self.words.slice(*rows), self.counts[slice(*rows)])
            for group in groups
            if (rows := self._rows.get(group))
        }

    @cached_property
    def _rows(self) -> dict[GroupId, tuple[int, int]]:
        return dict(zip(self.groups, pairwise(self.bounds.tolist()), strict=True))

    def weighed(self, factors: Mapping[GroupId, int]) -> WordTable:
        """The sum of the groups, each times its factor, in no particular order."""
        if 8 * len(factors) < len(self.groups):
            few = self.tables_of(factors)
            return WordBlock.of(list(few), list(few.values())).weighed(factors)
        own = [factors.get(group, 0) for group in self.groups]
        if own == [1]:
            return WordTable(self.words, self.counts)
        counter, weights = _core.Counter(), np.array(own, np.uint64)
        _core.add_groups([counter] * len(own), self.words, self.counts, self.bounds, weights)
        return WordTable.drain(counter)[0]

    @property
    def size(self) -> TableSize:
        return TableSize(len(self.counts), len(self.words.content))

    @property
    def nbytes(self) -> int:
        return self.size.nbytes

    def sums_of_hashes(self) -> dict[GroupId, int]:
        """For each group, the sum of each word's hash times its count."""
        halves = _core.sums_of_hashes(self.words, self.counts, self.bounds)
        return {g: high << 64 | low for g, (high, low) in zip(self.groups, halves, strict=True)}

    def checksum(self) -> int:
        return int(self.counts.sum())

    def __reduce__(self) -> tuple[object, ...]:
        # Offsets and counts are half of a block. Narrowed, they cost little to spill or to send.
        lengths, counts = SmallNumbers.of(self.words.lengths), SmallNumbers.of(self.counts)
        return _unpickle, (self.groups, self.bounds, lengths, self.words.content, counts)


def _unpickle(
    groups: list[GroupId],
    bounds: NDArray[np.int64],
    lengths: SmallNumbers,
    text: NDArray[np.uint8],
    counts: SmallNumbers,
) -> WordBlock:
    return WordBlock(groups, bounds, Strings(offsets_of(lengths.widened()), text), counts.widened())


class Counters:
    """A task's hash tables: one for each source and group."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._of_text: dict[GroupId, WordCounter] = {}
        self._of_words: dict[GroupId, _core.Counter] = defaultdict(_core.Counter)
        self._small: dict[GroupId, list[bytes]] = defaultdict(list)
        self._small_bytes = 0

    def add_batch(self, source: int, batch: Batch, pipeline: Pipeline) -> None:
        key = (source, batch.group)
        if batch.split:
            assert batch.repeats is not None
            bounds = np.array([0, len(batch.repeats)], np.int64)
            self.add_block(WordBlock([key], bounds, batch.documents, batch.repeats))
            return
        if key not in self._of_text:
            self._of_text[key] = pipeline.counter()
            self.nbytes += _EMPTY_COUNTER
        if batch.repeats is None and not batch.continues and batch.nbytes < _SMALL_BATCH:
            # With thousands of groups, most batches are too small to be worth a pass of their own.
            self._small[key] += batch.documents
            self._small_bytes += batch.nbytes
            if self._small_bytes > BATCH_BYTES:
                self._count_small()
            return
        counter = self._of_text[key]
        self.nbytes -= counter.nbytes
        counter.add(batch.documents, batch.repeats, batch.continues)
        self.nbytes += counter.nbytes

    def _count_small(self) -> None:
        if counters := [self._of_text[key] for key in self._small]:
            bounds = offsets_of(np.array([len(texts) for texts in self._small.values()]))
            self.nbytes -= sum(counter.nbytes for counter in counters)
            WordCounter.add_to_each(counters, Strings.of(chain(*self._small.values())), bounds)
            self.nbytes += sum(counter.nbytes for counter in counters)
        self._small.clear()
        self._small_bytes = 0

    def add_block(self, block: WordBlock) -> None:
        known = len(self._of_words)
        counters = [self._of_words[group] for group in block.groups]
        self.nbytes += _core.add_groups(counters, block.words, block.counts, block.bounds)
        self.nbytes += (len(self._of_words) - known) * _EMPTY_COUNTER

    def drain(self, parts: Parts) -> Yields[WordBlock, None]:
        """Empty the counters into one block for each partition, in order, even if it is empty."""
        self._count_small()
        groups = [*self._of_words, *self._of_text]
        counters = [*self._of_words.values(), *(one.finish() for one in self._of_text.values())]
        self._of_words.clear()
        self._of_text.clear()
        self.nbytes = 0
        drained = _core.drain_groups(counters, *parts)[::-1]
        for partition in range(parts.first, parts.first + parts.number):
            (offsets, data, counts), owners, bounds = drained.pop()
            own = [groups[n] for n in owners.tolist()]
            yield partition, WordBlock(own, bounds, Strings(offsets, data), counts)
