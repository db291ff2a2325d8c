"""A word table that is never gathered: it stays in blocks, and table shards are made of those.

Tasks sort the sums into a few runs, each in canonical order and cut into chunks. A table shard is
any set of chunks, since a pair's count is a sum over words. Only the fingerprint needs the order
of the whole, and the driver streams it from the runs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate, chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from isotok import _core, models
from isotok.common.stopping import interruptible
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable, fingerprint_of
from isotok.counting.counts import overflow_errors
from isotok.counting.sorted_runs import chunks_of, merge_runs
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.engine import BlockRef, Executor, Shuffle, Yields
from isotok.engine.blocks import B, Output, share_out
from isotok.engine.workers import Answer, AskAll, Workers
from isotok.models.tables import MOST_SYMBOLS, MakeShard
from isotok.text.unicode import starts_character
from isotok.word_table.weighing import Weighing

R = TypeVar("R")

_STREAMED_BYTES = 2**24  # The driver holds a few times this much of all runs together.
_SMALLEST_CHUNK = 2**18
_MOST_SHORT_RUNS = 32
_LONGEST_RUN = 2**29
_COPIES_IN_A_TASK = 6
_COUNTS_AT_ONCE = 2**20


@dataclass
class RunSummary:
    words: Counter[int] = field(default_factory=Counter)
    """A histogram: for each count, the number of words that have it."""
    word_bytes: int = 0


def yield_run(number: int, table: WordTable, chunk_bytes: int) -> Yields[WordTable, RunSummary]:
    """Yield a canonical table in chunks, all under one number."""
    summary = RunSummary(word_bytes=table.word_bytes)
    for chunk in chunks_of(table, chunk_bytes):
        counts, words = chunk.counts, chunk.words
        ends = np.append(np.flatnonzero(counts[1:] != counts[:-1]), len(counts) - 1)
        with_count = zip(counts[ends].tolist(), np.diff(ends, prepend=-1).tolist(), strict=True)
        summary.words.update(dict(with_count))
        # A copy, since a slice would keep the whole run in memory.
        copied = Strings(words.offsets - words.offsets[0], words.content.copy())
        yield number, WordTable(copied, counts.copy(), table.unit)
    return summary


@dataclass(frozen=True)
class Sharding:
    """How many table shards to make, and the workers that hold them."""

    count: int
    memory: int
    """The total bytes of memory of the machines that can hold the table shards."""
    executor: Executor
    workers: Workers

    def memory_needed(
        self, options: models.Options, sums: Sequence[BlockRef[WordBlock]], size: TableSize
    ) -> Callable[[int, int], float]:
        """A function like `models.memory_needed`, for a table that is sharded.

        Table shards hold symbols and no text, so a character of several bytes needs less memory.
        Characters are counted only if the estimate by bytes exceeds the budget.
        """

        def needed(words: int, word_bytes: int) -> float:
            extra = memory_of_shards(self.count, options, word_bytes)
            return models.memory_needed(options, words, word_bytes) + extra

        if options.byte_level or needed(size.words, size.word_bytes) <= self.memory:
            return needed
        share = max(self.executor.map(_characters_per_byte, sums))
        return lambda words, word_bytes: needed(words, int(share * word_bytes))

    @overflow_errors()
    def tables(
        self, sums: Sequence[BlockRef[WordBlock]], weighings: Sequence[Weighing]
    ) -> list[ShardedWords]:
        """One table for each weighing."""
        self.workers.prepare(self.count)
        batches = self.batches(sums)
        task = partial(_sort_sums, weighings, self.chunk_bytes(batches))
        outputs = list(self.executor.produce(task, batches))
        return [ShardedWords.of(outputs, n, each.unit, self) for n, each in enumerate(weighings)]

    def batches(self, blocks: Sequence[BlockRef[B]]) -> list[list[BlockRef[B]]]:
        """Group blocks into the fewest batches that keep the workers busy and fit in a task."""
        nbytes = sum(block.nbytes for block in blocks)
        fitting = (
            nbytes // min(self.executor.task_memory // _COPIES_IN_A_TASK + 1, _LONGEST_RUN) + 1
        )
        return share_out(blocks, max(fitting, min(self.executor.workers, _MOST_SHORT_RUNS)))

    def chunk_bytes(self, batches: Sequence[Sequence[BlockRef[B]]]) -> int:
        """The size of a chunk. Even a small table gets a few chunks for each table shard."""
        nbytes = sum(block.nbytes for batch in batches for block in batch)
        streamed = max(_STREAMED_BYTES // len(batches), _SMALLEST_CHUNK)
        return min(streamed, nbytes // (4 * self.count) + 1)


@dataclass(frozen=True, eq=False)
class ShardedWords:
    """A word table in sorted runs of chunks. It implements the learners' `ShardedTable`."""

    runs: list[list[BlockRef[WordTable]]]
    words_by_count: list[tuple[int, int]]
    """Each count, from the highest, with the number of words that have it."""
    word_bytes: int
    unit: int
    sharding: Sharding

    @classmethod
    def of(
        cls, outputs: list[Output[list[RunSummary]]], number: int, unit: int, sharding: Sharding
    ) -> ShardedWords:
        """The table made of the chunks that tasks yielded under `number`."""
        runs = [[chunk for n, chunk in output.blocks if n == number] for output in outputs]
        summaries = [output.result[number] for output in outputs]
        words: Counter[int] = Counter()
        for summary in summaries:
            words.update(summary.words)
        word_bytes = sum(summary.word_bytes for summary in summaries)
        return cls(runs, sorted(words.items(), reverse=True), word_bytes, unit, sharding)

    def __len__(self) -> int:
        return sum(words for _, words in self.words_by_count)

    def count_at(self, rank: int) -> int:
        ends = accumulate(words for _, words in self.words_by_count)
        return next(n for (n, _), end in zip(self.words_by_count, ends, strict=True) if end > rank)

    def fingerprint(self) -> str:
        return self._fingerprint

    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        batches = self.sharding.batches(self._chunks)
        return chain.from_iterable(self.sharding.executor.map(partial(_map, task), batches))

    def recount(self, count: Callable[[_core.Counter, WordTable], None]) -> ShardedWords:
        sharding, shuffle = self.sharding, Shuffle()
        batches = sharding.batches(self._chunks)
        for output in sharding.executor.produce(partial(_count, count, len(batches)), batches):
            shuffle.add(output.blocks)
        partitions = [partition.blocks for partition in shuffle.partitions()] or [[]]
        task = partial(_sum_and_sort, sharding.chunk_bytes(partitions))
        outputs = list(sharding.executor.produce(task, partitions))
        return ShardedWords.of(outputs, 0, self.unit, sharding)

    def hold(self, make: MakeShard) -> AskAll:
        count = max(self.sharding.count, fewest_shards(sum(c.nbytes for c in self._chunks)))
        shards = share_out(self._chunks, count)
        return self.sharding.workers.hold([partial(_make_shard, make, own) for own in shards])

    @property
    def _chunks(self) -> list[BlockRef[WordTable]]:
        return [chunk for run in self.runs for chunk in run]

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint_of(self.unit, self._words(), self._words(), self._counts())

    def _words(self) -> Iterator[Strings]:
        for table in merge_runs(_load(run) for run in self.runs):
            yield table.words

    def _counts(self) -> Iterator[NDArray[np.uint64]]:
        for count, words in self.words_by_count:
            for start in range(0, words, _COUNTS_AT_ONCE):
                yield np.full(min(words - start, _COUNTS_AT_ONCE), count, np.uint64)


def fewest_shards(nbytes: int) -> int:
    """The fewest table shards that stay under `MOST_SYMBOLS`, with a margin for uneven chunks."""
    return nbytes // (MOST_SYMBOLS * 7 // 8) + 1


def memory_of_shards(count: int, options: models.Options, word_bytes: int) -> int:
    """The bytes that so many table shards take beyond a single one. Each has tables by token."""
    return (count - 1) * (1_500_000 + 200 * min(options.sizes[-1], word_bytes))


def _load(blocks: Iterable[BlockRef[B]]) -> Iterator[B]:
    return (block.load() for block in interruptible(blocks))


def _characters_per_byte(sums: BlockRef[WordBlock]) -> float:
    text = sums.load().words.content
    return int(np.count_nonzero(starts_character(text))) / max(len(text), 1)


def _sort_sums(
    weighings: Sequence[Weighing], chunk_bytes: int, sums: list[BlockRef[WordBlock]]
) -> Yields[WordTable, list[RunSummary]]:
    """Yield a run for each weighing, under its number."""
    parts: list[list[WordTable]] = [[] for _ in weighings]
    for block in _load(sums):
        for own, weighing in zip(parts, weighings, strict=True):
            own.append(weighing.apply(block).canonical())
    summaries = []
    for number in range(len(weighings)):
        summaries.append((yield from yield_run(number, WordTable.merge(parts.pop(0)), chunk_bytes)))
    return summaries


def _sum_and_sort(
    chunk_bytes: int, tables: list[BlockRef[WordTable]]
) -> Yields[WordTable, list[RunSummary]]:
    return [(yield from yield_run(0, WordTable.sum(_load(tables)).canonical(), chunk_bytes))]


def _map(task: Callable[[WordTable], R], chunks: list[BlockRef[WordTable]]) -> list[R]:
    return [task(chunk) for chunk in _load(chunks)]


def _count(
    count: Callable[[_core.Counter, WordTable], None],
    partitions: int,
    chunks: list[BlockRef[WordTable]],
) -> Yields[WordTable, None]:
    counter = _core.Counter()
    for chunk in _load(chunks):
        count(counter, chunk)
    yield from enumerate(WordTable.drain(counter, partitions))


def _make_shard(make: MakeShard, chunks: list[BlockRef[WordTable]], threads: int) -> Answer:
    def tables() -> Iterator[WordTable]:
        for chunk in chunks:
            yield chunk.load()
            chunk.evict()  # The table shard needs the memory.

    return make(tables(), sum(chunk.nbytes for chunk in chunks), threads)
