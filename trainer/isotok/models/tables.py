"""The forms in which a learner gets a word table: whole, in parts or sharded."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import Protocol, Self, TypeVar

from isotok import _core
from isotok.common import machine
from isotok.common.word_table import WordTable, fingerprint_of

R = TypeVar("R")

MOST_SYMBOLS = 2**32 - 2
"""The most bytes plus words in one table or shard, since native loops use 32-bit positions."""

GROUPED_BYTES = 2**26
"""How much of a table is grouped by count at once. More takes memory, and merges no faster."""

MakeShard = Callable[[Iterable[WordTable], int, int], Callable[[bytes], bytes]]
"""Builds a table shard, and returns the function that answers the shard's requests.

The arguments are the shard's chunks, a bound on their symbols, and the threads that it may use. The
same requests must always get the same answers.
"""


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


S = TypeVar("S", bound=_Sized)


class DividedTable(ABC):
    """A word table in chunks that share no word and are in no order."""

    words_by_count: Counter[int]
    """A histogram: for each count, the number of words that have it."""
    word_bytes: int
    unit: int

    def __len__(self) -> int:
        return self.words_by_count.total()

    def count_at(self, rank: int) -> int:
        """The count of the word at this rank."""
        counts = sorted(self.words_by_count, reverse=True)
        ends = accumulate(self.words_by_count[count] for count in counts)
        return next(count for count, end in zip(counts, ends, strict=True) if end > rank)

    def fingerprint(self) -> str:
        """The fingerprint that a `WordTable` with the same words would have."""
        return fingerprint_of(self.unit, sum(self.map(WordTable.sum_of_hashes)))

    @abstractmethod
    def canonical_hash(self) -> str:
        """As for a `WordTable`. The whole table is sorted, and passes through this process."""

    @abstractmethod
    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        """Run the task on each chunk, and return the results."""


class ShardedTable(DividedTable):
    """A word table whose chunks are on workers. The functions sent to them must be picklable."""

    @abstractmethod
    def recount(self, count: Callable[[_core.Counter, WordTable], None]) -> Self:
        """The table of all that `count` adds to a counter, over all the chunks."""

    @abstractmethod
    def hold(self, make: MakeShard) -> Callable[[bytes], list[bytes]]:
        """Build the table shards, and return a function that sends a request to all of them.

        The shards live as long as that function does.
        """


class TableInParts(DividedTable):
    """A word table whose chunks, or parts, are in this process.

    BPE holds the words as symbols, and seldom needs their text again. So each part is freed once
    it has been taken, and `gather` makes the parts again if they are needed.
    """

    def __init__(self, gather: Callable[[], list[WordTable]], unit: int) -> None:
        self._gather, self._parts, self.unit = gather, gather(), unit
        self.word_bytes = sum(part.word_bytes for part in self._parts)
        self.words_by_count = Counter()
        for part in self._parts:
            self.words_by_count.update(part.words_by_count())

    def canonical_hash(self) -> str:
        self._parts = [WordTable.grouped(self._loaded(), self.unit)]  # Sorting needs the memory.
        return self._parts[0].canonical_hash()

    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        return [task(part) for part in self._loaded()]

    def take(self, threads: int) -> Iterator[WordTable]:
        """Yield all the words, in tables that are each grouped by count, and free the parts."""
        parts, self._parts = self._loaded(), []
        group = partial(WordTable.grouped, unit=self.unit, threads=threads)
        yield from map(group, pop_batches(parts))
        machine.release_freed_memory()

    def _loaded(self) -> list[WordTable]:
        self._parts = self._parts or self._gather()
        return self._parts


LocalTable = WordTable | TableInParts
Table = LocalTable | ShardedTable


def pop_batches(chunks: list[S]) -> Iterator[list[S]]:
    """Empty a list of chunks into batches that are small enough to be grouped at once."""
    while chunks:
        totals = list(accumulate(chunk.nbytes for chunk in reversed(chunks)))
        count = max(bisect_left(totals, GROUPED_BYTES), 1)
        # No name here holds a chunk, so each batch is freed once it has been used.
        yield [chunks.pop() for _ in range(count)]


def map_chunks(task: Callable[[WordTable], R], table: Table) -> Iterable[R]:
    return [task(table)] if isinstance(table, WordTable) else table.map(task)


def recount(count: Callable[[_core.Counter, WordTable], None], table: Table) -> Table:
    """The table of all that `count` adds to a counter, over all the chunks."""
    if not isinstance(table, LocalTable):
        return table.recount(count)
    counter = _core.Counter()
    map_chunks(partial(count, counter), table)
    return WordTable.grouped(WordTable.drain(counter), table.unit)
