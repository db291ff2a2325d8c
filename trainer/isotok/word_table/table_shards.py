"""A word table that is never gathered: it stays in blocks, and table shards are made of those.

Tasks weigh the sums into chunks, and sum up what the driver needs to know of them. A table shard is
any set of chunks, since a pair's count is a sum over words.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from isotok import _core, models
from isotok.common.frozen import frozen, frozen_value
from isotok.common.stopping import interruptible
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable, canonical_hash_of
from isotok.counting.counts import overflow_errors
from isotok.counting.sorted_runs import chunks_of, merge_runs
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.engine import BlockRef, Executor, Shuffle, Yields
from isotok.engine.blocks import B, Output, share_out
from isotok.engine.workers import Answer, AskAll, Workers
from isotok.models.tables import MOST_SYMBOLS, MakeShard, ShardedTable, pop_batches
from isotok.text.unicode import starts_character
from isotok.word_table.weighing import Weighing

R = TypeVar("R")

Chunk = BlockRef[WordTable] | BlockRef[WordBlock]
"""Some words of a table, in no order. A block of sums serves if weighing leaves it as it is."""

_LARGEST_CHUNK = 2**28
_MOST_SMALL_BATCHES = 32
_LARGEST_TASK = 2**29
_COPIES_IN_A_TASK = 6
_STREAMED_BYTES = 2**24  # The driver holds a few times this much of all sorted runs together.
_SMALLEST_STREAMED = 2**18
_COUNTS_AT_ONCE = 2**20


@dataclass
class Summary:
    """What a task reports of the words that it gives to one table."""

    words: Counter[int] = field(default_factory=Counter)
    """A histogram: for each count, the number of words that have it."""
    word_bytes: int = 0
    is_the_input: bool = False
    """Whether the task yielded no chunk, because its only block of sums is that chunk."""

    @classmethod
    def of(cls, table: WordTable, is_the_input: bool = False) -> Summary:
        return cls(table.words_by_count(), table.word_bytes, is_the_input)


@frozen_value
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
        # A task for one block runs where the block is. Many tables would give it too many chunks.
        batches = self.batches(sums) if len(weighings) > 1 else [[block] for block in sums]
        task = partial(_weigh, weighings, self.chunk_bytes(batches))
        outputs = list(self.executor.produce(task, batches))
        return [
            ShardedWords.of(batches, outputs, number, weighing.unit, self)
            for number, weighing in enumerate(weighings)
        ]

    def batches(self, blocks: Sequence[BlockRef[B]]) -> list[list[BlockRef[B]]]:
        """Group blocks into the fewest batches that keep the workers busy and fit in a task."""
        nbytes = sum(block.nbytes for block in blocks)
        fitting = (
            nbytes // min(self.executor.task_memory // _COPIES_IN_A_TASK + 1, _LARGEST_TASK) + 1
        )
        return share_out(blocks, max(fitting, min(self.executor.workers, _MOST_SMALL_BATCHES)))

    def chunk_bytes(self, batches: Sequence[Sequence[BlockRef[B]]]) -> int:
        """The size of a chunk. Even a small table gets a few chunks for each table shard."""
        nbytes = sum(block.nbytes for batch in batches for block in batch)
        return min(nbytes // (3 * self.count) + 1, _LARGEST_CHUNK)


@frozen
class ShardedWords(ShardedTable):
    """A word table whose chunks are the blocks of an executor."""

    chunks: list[BlockRef[Any]]
    """Each is a `Chunk`."""
    words_by_count: Counter[int]
    word_bytes: int
    unit: int
    sharding: Sharding

    @classmethod
    def of(
        cls,
        inputs: Sequence[Sequence[Chunk]],
        outputs: list[Output[list[Summary]]],
        number: int,
        unit: int,
        sharding: Sharding,
    ) -> ShardedWords:
        """The table made of the chunks that tasks yielded under `number`."""
        chunks: list[BlockRef[Any]] = []
        words: Counter[int] = Counter()
        summaries = [output.result[number] for output in outputs]
        for blocks, output, summary in zip(inputs, outputs, summaries, strict=True):
            yielded = (chunk for n, chunk in output.blocks if n == number)
            chunks += blocks if summary.is_the_input else yielded
            words.update(summary.words)
        word_bytes = sum(summary.word_bytes for summary in summaries)
        return cls(chunks, words, word_bytes, unit, sharding)

    def canonical_hash(self) -> str:
        batches = self.sharding.batches(self.chunks)
        task = partial(_sort, max(_STREAMED_BYTES // len(batches), _SMALLEST_STREAMED))
        outputs = self.sharding.executor.produce(task, batches)
        runs = [[chunk for _, chunk in output.blocks] for output in outputs]

        def words() -> Iterator[Strings]:
            return (table.words for table in merge_runs(map(_load, runs)))

        return canonical_hash_of(self.unit, words(), words(), self._counts())

    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        batches = self.sharding.batches(self.chunks)
        return chain.from_iterable(self.sharding.executor.map(partial(_map, task), batches))

    def recount(self, count: Callable[[_core.Counter, WordTable], None]) -> ShardedWords:
        sharding, shuffle = self.sharding, Shuffle()
        batches = sharding.batches(self.chunks)
        for output in sharding.executor.produce(partial(_count, count, len(batches)), batches):
            shuffle.add(output.blocks)
        partitions = [partition.blocks for partition in shuffle.partitions()] or [[]]
        task = partial(_sum, sharding.chunk_bytes(partitions))
        outputs = list(sharding.executor.produce(task, partitions))
        return ShardedWords.of(partitions, outputs, 0, self.unit, sharding)

    def hold(self, make: MakeShard) -> AskAll:
        count = max(self.sharding.count, fewest_shards(sum(c.nbytes for c in self.chunks)))
        shards = share_out(self.chunks, count, self.sharding.workers.places(count))
        return self.sharding.workers.hold([partial(_make_shard, make, own) for own in shards])

    def _counts(self) -> Iterator[NDArray[np.uint64]]:
        for count, words in sorted(self.words_by_count.items(), reverse=True):
            for start in range(0, words, _COUNTS_AT_ONCE):
                yield np.full(min(words - start, _COUNTS_AT_ONCE), count, np.uint64)


def fewest_shards(nbytes: int) -> int:
    """The fewest table shards that stay under `MOST_SYMBOLS`, with a margin for uneven chunks."""
    return nbytes // (MOST_SYMBOLS * 7 // 8) + 1


def memory_of_shards(count: int, options: models.Options, word_bytes: int) -> int:
    """The bytes that so many table shards take beyond a single one. Each has tables by token."""
    return (count - 1) * (1_500_000 + 200 * min(options.sizes[-1], word_bytes))


def _load(chunks: Iterable[Chunk]) -> Iterator[WordTable]:
    for chunk in interruptible(chunks):
        block = chunk.load()
        yield WordTable(block.words, block.counts)


def _yield_chunks(number: int, table: WordTable, chunk_bytes: int) -> Yields[WordTable, None]:
    for chunk in chunks_of(table, chunk_bytes):
        if len(chunk) < len(table):  # A copy, since a slice would keep the whole table in memory.
            words = chunk.words
            copied = Strings(words.offsets - words.offsets[0], words.content.copy())
            chunk = WordTable(copied, chunk.counts.copy())
        yield number, chunk


def _characters_per_byte(sums: BlockRef[WordBlock]) -> float:
    text = sums.load().words.content
    return int(np.count_nonzero(starts_character(text))) / max(len(text), 1)


def _weigh(
    weighings: Sequence[Weighing], chunk_bytes: int, sums: list[BlockRef[WordBlock]]
) -> Yields[WordTable, list[Summary]]:
    """Yield the chunks of each weighing, under its number."""
    parts: list[list[WordTable]] = [[] for _ in weighings]
    for stored in interruptible(sums):
        block = stored.load()
        for own, weighing in zip(parts, weighings, strict=True):
            own.append(weighing.apply(block))
    summaries = []
    for number in range(len(weighings)):
        own = parts.pop(0)
        table = own[0] if len(own) == 1 else WordTable.grouped(own)
        is_the_input = table.counts is block.counts and table.nbytes <= chunk_bytes
        if not is_the_input:
            yield from _yield_chunks(number, table, chunk_bytes)
        summaries.append(Summary.of(table, is_the_input))
    return summaries


def _sum(chunk_bytes: int, tables: list[BlockRef[WordTable]]) -> Yields[WordTable, list[Summary]]:
    table = WordTable.sum(_load(tables))
    yield from _yield_chunks(0, table, chunk_bytes)
    return [Summary.of(table)]


def _sort(chunk_bytes: int, chunks: Sequence[Chunk]) -> Yields[WordTable, None]:
    """Yield the chunks' words as one run in canonical order."""
    run = WordTable.merge([table.canonical() for table in _load(chunks)])
    yield from _yield_chunks(0, run, chunk_bytes)


def _map(task: Callable[[WordTable], R], chunks: Sequence[Chunk]) -> list[R]:
    return [task(chunk) for chunk in _load(chunks)]


def _count(
    count: Callable[[_core.Counter, WordTable], None], partitions: int, chunks: Sequence[Chunk]
) -> Yields[WordTable, None]:
    counter = _core.Counter()
    for chunk in _load(chunks):
        count(counter, chunk)
    yield from enumerate(WordTable.drain(counter, partitions))


def _make_shard(make: MakeShard, chunks: list[BlockRef[Any]], threads: int) -> Answer:
    def group(batch: list[BlockRef[Any]]) -> WordTable:
        table = WordTable.grouped(_load(batch), threads=threads)
        for chunk in batch:
            chunk.evict()  # The table shard needs the memory.
        return table

    tables = map(group, pop_batches(chunks.copy()))
    return make(tables, sum(chunk.nbytes for chunk in chunks), threads)
