"""The forms in which a learner gets a word table: whole, releasable or sharded."""

from collections.abc import Callable, Iterable
from typing import Protocol, Self, TypeVar

from isotok import _core
from isotok.common.word_table import WordTable

R = TypeVar("R")

MOST_SYMBOLS = 2**32 - 2
"""The most bytes plus words in one table or shard, since native loops use 32-bit positions."""

MakeShard = Callable[[Iterable[WordTable], int, int], Callable[[bytes], bytes]]
"""Builds a table shard, and returns the function that answers the shard's requests.

The arguments are the shard's chunks, a bound on their symbols, and the threads that it may use. The
same requests must always get the same answers.
"""


class ShardedTable(Protocol):
    """A word table whose chunks are on workers. The functions sent to them must be picklable."""

    @property
    def unit(self) -> int: ...

    @property
    def word_bytes(self) -> int: ...

    def __len__(self) -> int: ...

    def count_at(self, rank: int) -> int: ...

    def fingerprint(self) -> str:
        """The fingerprint that a `WordTable` with the same words would have."""

    def canonical_hash(self) -> str:
        """As for a `WordTable`. The whole table is sorted, and passes through this process."""

    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        """Run the task on each chunk, and return the results. A chunk is in no order."""

    def recount(self, count: Callable[[_core.Counter, WordTable], None]) -> Self:
        """The table of all that `count` adds to a counter, over all the chunks."""

    def hold(self, make: MakeShard) -> Callable[[bytes], list[bytes]]:
        """Build the table shards, and return a function that sends a request to all of them.

        The shards live as long as that function does.
        """


class ReleasableTable:
    """A word table whose memory can be freed, since `gather` can make it again.

    BPE holds the words as symbols, and seldom needs their text again.
    """

    def __init__(self, gather: Callable[[], WordTable]) -> None:
        table = gather()
        self._gather = gather
        self._table: WordTable | None = table
        self.unit, self.word_bytes, self._length = table.unit, table.word_bytes, len(table)

    def load(self) -> WordTable:
        """The table. After `release`, this runs the tasks that gather it."""
        if self._table is None:
            self._table = self._gather()
        return self._table

    def release(self) -> None:
        self._table = None

    def __len__(self) -> int:
        return self._length

    def count_at(self, rank: int) -> int:
        return self.load().count_at(rank)

    def fingerprint(self) -> str:
        return self.load().fingerprint()

    def canonical_hash(self) -> str:
        return self.load().canonical_hash()


Table = WordTable | ReleasableTable | ShardedTable


def loaded(table: Table) -> WordTable | ShardedTable:
    return table.load() if isinstance(table, ReleasableTable) else table


def map_chunks(task: Callable[[WordTable], R], table: Table) -> Iterable[R]:
    table = loaded(table)
    return [task(table)] if isinstance(table, WordTable) else table.map(task)


def recount(count: Callable[[_core.Counter, WordTable], None], table: Table) -> Table:
    table = loaded(table)
    if not isinstance(table, WordTable):
        return table.recount(count)
    counter = _core.Counter()
    count(counter, table)
    return WordTable.grouped(WordTable.drain(counter), table.unit)
