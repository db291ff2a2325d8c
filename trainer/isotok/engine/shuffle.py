"""The shuffle: it brings together the blocks of all map tasks that have one partition number.

A partition is one of several equal ranges of a hash, so it can be divided again: partition p of n
becomes partitions p * k to p * k + k - 1 of n * k. Map tasks yield only a few partitions. Once
their size is known, rounds of tasks divide them further, each joining many blocks and yielding a
few. So the number of blocks follows the number of tasks, and not maps times reducers.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from isotok.engine.blocks import BlockRef, Yields
from isotok.engine.executor import Executor
from isotok.progress import Progress

_MOST_DIRECT_WORKERS = 128  # Up to here, another round costs more than the idle workers do.
_MOST_PARTS = 32  # The most partitions that one task of a round yields.
_MOST_BLOCKS = 256  # The most blocks that one task of a round joins.
_SMALLEST_PARTITION = 2**18
_SMALL_INPUT = 2**23  # Below this, the cost of each block and each group in it outweighs the data.


class Partition(NamedTuple):
    """The input of a reduce task: all the blocks that were yielded under one number."""

    number: int
    blocks: list[BlockRef[Any]]

    @property
    def nbytes(self) -> int:
        return sum(block.nbytes for block in self.blocks)


class Parts(NamedTuple):
    """Some consecutive partitions, out of `total`."""

    first: int
    number: int
    total: int

    @classmethod
    def all(cls, total: int) -> "Parts":
        return cls(0, total, total)

    def divided(self, times: int) -> "Parts":
        return Parts(self.first * times, self.number * times, self.total * times)


class Division(NamedTuple):
    """The input of a task that joins some blocks of a partition, and yields them as its parts."""

    parts: Parts
    blocks: list[BlockRef[Any]]


def map_partitions(executor: Executor, size: int | None = None) -> int:
    """How many partitions map tasks should yield: a power of two, and 64 at most.

    `size` is the bytes that they read, if known.
    """
    if size is not None and size < _SMALL_INPUT:
        return min(_power_of_two(executor.workers), 4)
    if executor.workers > _MOST_DIRECT_WORKERS:
        return 8
    return min(max(_power_of_two(4 * executor.workers), 16), 64)


class Shuffle:
    """Groups blocks by partition. The driver holds only references, never data."""

    def __init__(self) -> None:
        self._blocks: dict[int, list[BlockRef[Any]]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._blocks)

    def add(self, blocks: Iterable[tuple[int, BlockRef[Any]]]) -> None:
        for partition, block in blocks:
            if block.nbytes:
                self._blocks[partition].append(block)

    def partitions(self) -> Iterator[Partition]:
        """Hand over each partition that has data, in order, so it is freed once it is reduced."""
        for number in sorted(self._blocks):
            yield Partition(number, self._blocks.pop(number))

    def divide(
        self,
        count: int,
        task: Callable[[Division], Yields[Any, None]],
        budget: int,
        executor: Executor,
        progress: Progress,
    ) -> int:
        """Divide the `count` partitions further, and return their new count.

        Afterwards there are enough to keep all workers busy, each of about `budget` bytes at most.
        """
        budget = max(budget, _SMALLEST_PARTITION)
        wanted = count * self._times_too_few(count, budget, executor.workers)
        while (times := wanted // count) > 1:
            while times > _MOST_PARTS:  # Rounds of about equal width make the fewest blocks.
                times = _power_of_two(math.isqrt(times))
            share = min(budget, max(self._nbytes() // executor.workers, _SMALLEST_PARTITION))
            divided = Shuffle()
            with progress.stage("Shuffling", self._nbytes(), "B") as advance:
                sizes: list[int] = []
                divisions = self._divisions(count, times, share, sizes.append)
                for number, output in enumerate(executor.produce(task, divisions)):
                    divided.add(output.blocks)
                    advance(sizes[number])
            self._blocks, count = divided._blocks, count * times
        return count

    def _nbytes(self) -> int:
        return sum(block.nbytes for blocks in self._blocks.values() for block in blocks)

    def _times_too_few(self, count: int, budget: int, workers: int) -> int:
        nbytes = self._nbytes()
        wanted = nbytes // budget
        if workers > 2 * count:
            # A few tasks for each worker, so that they all end at about the same time.
            wanted = max(wanted, min(4 * workers, nbytes // _SMALLEST_PARTITION))
        return _power_of_two(wanted // count)

    def _divisions(
        self, count: int, times: int, share: int, on_size: Callable[[int], object]
    ) -> Iterator[Division]:
        for number, blocks in self.partitions():
            while blocks:
                taken, size = list[BlockRef[Any]](), 0
                while blocks and size < share and len(taken) < _MOST_BLOCKS:
                    taken.append(blocks.pop())
                    size += taken[-1].nbytes
                on_size(size)
                yield Division(Parts(number, 1, count).divided(times), taken)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
