"""A word table that is too large for one place, as the learners that merge see it."""

from collections.abc import Callable, Iterable
from typing import Protocol, Self, TypeVar

from isotok import _core
from isotok.common.words import WordTable

R = TypeVar("R")

MOST_SYMBOLS = 2**32 - 2
"""The most bytes plus words in one place, since native loops hold a position in 32 bits."""

MakeShard = Callable[[Iterable[WordTable], int, int], Callable[[bytes], bytes]]
"""Given one table shard's chunks, a bound on their symbols, and the threads that it may use, gives
what answers that shard's requests. The same requests must always get the same answers."""


class ShardedTable(Protocol):
    """Its words lie in chunks, which are elsewhere. What is sent to them must be picklable."""

    @property
    def unit(self) -> int: ...

    @property
    def word_bytes(self) -> int: ...

    def __len__(self) -> int: ...

    def count_at(self, rank: int) -> int: ...

    def fingerprint(self) -> str:
        """That of the `WordTable` with the same words."""

    def map(self, task: Callable[[WordTable], R]) -> Iterable[R]:
        """A result for each chunk."""

    def recount(self, count: Callable[[_core.Counter, WordTable], None]) -> Self:
        """The table of all that `count` adds to a counter, over all the chunks."""

    def hold(self, make: MakeShard) -> Callable[[bytes], list[bytes]]:
        """Make the table shards. Gives a function that asks them all, and keeps them alive."""


Table = WordTable | ShardedTable


def map_chunks(task: Callable[[WordTable], R], table: Table) -> Iterable[R]:
    return [task(table)] if isinstance(table, WordTable) else table.map(task)


def recount(count: Callable[[_core.Counter, WordTable], None], table: Table) -> Table:
    if not isinstance(table, WordTable):
        return table.recount(count)
    counter = _core.Counter()
    count(counter, table)
    return WordTable.merge([WordTable.drain(counter)[0].canonical()], table.unit)
