"""Shuffles rows by ranges of a 64-bit key, so that a task can load any range of keys whole.

De-duplication shuffles hashes with it, and `tokenize --shuffle` shuffles documents. A partition is
one of several equal ranges of keys. Rows keep their group, and have no order within a range.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen_value
from isotok.common.stopping import interruptible
from isotok.corpus.batches import rows_by_label
from isotok.corpus.document_filter import KEYS
from isotok.engine import BlockRef, Executor, Shuffle, Yields
from isotok.engine.executor import TASK_MEMORY
from isotok.engine.shuffle import Division, Parts
from isotok.progress import Progress

_WORKING_COPIES = 6  # How many copies of its rows a task may hold while it sorts them.
_SMALLEST_BUDGET, _LARGEST_BUDGET = 2**16, 2**28
_BATCH_OVERHEAD = 1024  # Bytes of Python objects in a batch. They add up with many small files.


class Rows(Protocol):
    """A batch of rows, each with a key."""

    @property
    def keys(self) -> NDArray[np.uint64]: ...

    @property
    def nbytes(self) -> int: ...

    def take(self, rows: NDArray[np.int64]) -> Self:
        """A copy of the rows with these numbers."""

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self: ...


G = TypeVar("G")
R = TypeVar("R", bound=Rows)


@frozen_value
class KeyedBlock(Generic[G, R]):
    groups: dict[G, R]

    @property
    def nbytes(self) -> int:
        return sum(rows.nbytes for rows in self.groups.values())

    def checksum(self) -> int:
        return sum(int(rows.keys.sum()) for rows in self.groups.values())


class KeyRange(NamedTuple, Generic[G, R]):
    """The rows whose keys are in [low, high), and the blocks that hold them.

    It is a tuple so that the Ray executor finds the blocks, and fetches them ahead of the task.
    """

    low: int
    high: int
    blocks: list[BlockRef[KeyedBlock[G, R]]]

    def load(self) -> dict[G, R]:
        """The rows of each group."""
        found: dict[G, list[R]] = defaultdict(list)
        for block in interruptible(self.blocks):
            for group, rows in block.load().groups.items():
                is_inside = (rows.keys >= self.low) & (rows.keys < self.high)
                inside = rows if is_inside.all() else rows.take(np.flatnonzero(is_inside))
                found[group].append(inside)
        return {group: _joined(found.pop(group)) for group in list(found)}


def partition_by_key(batches: Iterable[tuple[G, R]], parts: Parts) -> Yields[Any, None]:
    """The map side: gather the batches of each group, and yield blocks whenever memory fills."""
    held: dict[G, list[R]] = defaultdict(list)
    held_bytes, budget = 0, _budget(TASK_MEMORY.get())
    for group, rows in batches:
        held[group].append(rows)
        held_bytes += rows.nbytes + _BATCH_OVERHEAD
        if held_bytes > budget:
            yield from _drain(held, parts)
            held_bytes = 0
    yield from _drain(held, parts)


class KeyShuffle(Generic[G, R]):
    """The reduce side: what `partition_by_key` yielded, divided until it suits the executor."""

    def __init__(
        self, shuffle: Shuffle, partitions: int, executor: Executor, progress: Progress
    ) -> None:
        self._budget = _budget(executor.task_memory)
        self._count = shuffle.divide(partitions, _divide, self._budget, executor, progress)
        self._blocks = dict(shuffle.partitions())

    def between(self, low: int, high: int) -> Iterator[KeyRange[G, R]]:
        """The keys in [low, high) in ascending ranges, one for each partition that they touch."""
        width = KEYS // self._count
        for number in range(low // width, -(-high // width)):
            start, stop = max(low, number * width), min(high, (number + 1) * width)
            yield KeyRange(start, stop, self._blocks.get(number, []))

    def ranges(self) -> Iterator[KeyRange[G, R]]:
        """All the rows, in ascending ranges that each fit in a task's memory."""
        for whole in self.between(0, KEYS):
            if count := -(-sum(block.nbytes for block in whole.blocks) // self._budget):
                for low, high in even_ranges(whole.low, whole.high, count):
                    yield KeyRange(low, high, whole.blocks)


def even_ranges(low: int, high: int, count: int) -> Iterator[tuple[int, int]]:
    return pairwise(low + (high - low) * number // count for number in range(count + 1))


def _budget(task_memory: int) -> int:
    return min(max(task_memory // _WORKING_COPIES, _SMALLEST_BUDGET), _LARGEST_BUDGET)


def _joined(batches: list[R]) -> R:
    return batches[0].concat(batches)


def _divide(division: Division) -> Yields[Any, None]:
    held: dict[Any, list[Rows]] = defaultdict(list)
    for block in interruptible(division.blocks):
        for group, rows in block.load().groups.items():
            held[group].append(rows)
    yield from _drain(held, division.parts)


def _drain(held: dict[G, list[R]], parts: Parts) -> Yields[KeyedBlock[G, R], None]:
    """Empty `held` into a block for each partition that has rows."""
    blocks: dict[int, KeyedBlock[G, R]] = defaultdict(lambda: KeyedBlock({}))
    numbers = range(parts.first + 1, parts.first + parts.number)
    starts = np.array([KEYS * number // parts.total for number in numbers], np.uint64)
    for group in list(held):
        rows = _joined(held.pop(group))
        partitions = starts.searchsorted(rows.keys, "right").astype(np.uint16)
        for partition, chosen in rows_by_label(partitions):
            blocks[parts.first + partition].groups[group] = rows.take(chosen)
        del rows
    for number in sorted(blocks):
        yield number, blocks.pop(number)
