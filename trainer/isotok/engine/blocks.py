"""The data that tasks pass to each other.

A task yields `(partition, block)` pairs. The executor stores each block, in memory, in a spill
file or in Ray's object store, and the driver sees only a small reference to it.
"""

import heapq
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar


class Block(Protocol):
    """Any picklable value with a size. It is pickled only to be spilled or sent through Ray."""

    @property
    def nbytes(self) -> int: ...

    def checksum(self) -> int:
        """A cheap summary of the content, which shows whether a retried task gave the same."""


B = TypeVar("B", bound=Block)
R = TypeVar("R")

Yields = Generator[tuple[int, B], None, R]
"""A running task, which yields `(partition, block)` pairs and then returns a small result.

Given the same input it must yield the same blocks, because Ray reruns it to replace lost ones.
"""


@dataclass(eq=False)
class BlockRef(ABC, Generic[B]):
    """A reference to a stored block. It can be passed to a task, which loads the block."""

    nbytes: int

    @abstractmethod
    def load(self) -> B: ...

    def evict(self) -> None:
        """Move the block out of this process's memory, if that is where it is."""

    def places(self) -> Sequence[str]:
        """The machines that are known to hold the block."""
        return ()


class Output(NamedTuple, Generic[R]):
    """What a finished task returned, and what it yielded, in order."""

    result: R
    blocks: list[tuple[int, BlockRef[Any]]]


def run_task(task: Yields[B, R], store: Callable[[B], BlockRef[B]]) -> Output[R]:
    """Run a task to its end, storing each block as soon as it is yielded."""
    blocks: list[tuple[int, BlockRef[Any]]] = []
    while True:
        try:
            partition, block = next(task)
        except StopIteration as end:
            return Output(end.value, blocks)
        blocks.append((partition, store(block)))
        del block  # A spilled block must be freed before the task goes on.


def share_out(
    blocks: Sequence[BlockRef[B]], count: int, places: Sequence[str] = ()
) -> list[list[BlockRef[B]]]:
    """Divide blocks into `count` lists of about equal bytes, or fewer lists if blocks run out.

    `places` names the machine that will load each list. A list first gets blocks that are there.
    """
    shares: list[list[BlockRef[B]]] = [[] for _ in range(max(min(count, len(blocks)), 1))]
    sizes, fair = [0] * len(shares), sum(block.nbytes for block in blocks) / len(shares)
    numbers_at: dict[str, list[int]] = defaultdict(list)
    for number, place in enumerate(places[: len(shares)]):
        numbers_at[place].append(number)
    elsewhere = []
    for block in sorted(blocks, key=lambda block: -block.nbytes):
        homes = block.places() if places else ()
        near = [number for home in homes for number in numbers_at[home]]
        nearest = min(near, key=sizes.__getitem__, default=None)
        if nearest is not None and sizes[nearest] + block.nbytes / 2 <= fair:
            shares[nearest].append(block)
            sizes[nearest] += block.nbytes
        else:
            elsewhere.append(block)
    loads = sorted((size, number) for number, size in enumerate(sizes))
    for block in elsewhere:
        load, number = loads[0]
        shares[number].append(block)
        heapq.heapreplace(loads, (load + block.nbytes, number))
    return shares
