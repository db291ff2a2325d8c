"""`Executor`: the interface for running tasks, and the scheduling that threads and Ray share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from isotok.engine.blocks import Output, Yields
from isotok.progress import Advance


class Sized(Protocol):
    """An item of work with a size. An item that carries its own text also sets `holds_data`."""

    @property
    def size(self) -> int: ...


T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound=Sized)

TASK_MEMORY: ContextVar[int] = ContextVar("TASK_MEMORY")
"""Inside a task: the executor's `task_memory` when it was started. A retry gets the same."""

TASK_CORES: ContextVar[Callable[[], int]] = ContextVar("TASK_CORES")
"""Inside a task of `deal`: a function that returns how many cores the task may use now.

On threads the number rises as other tasks end. On Ray it is fixed, and a retry gets the same.
"""

LARGEST_BATCH = 2**30
MOST_LARGE_BATCHES = 2048


class Ticket(Protocol):
    """A task that has been started."""

    def result(self) -> Any: ...

    def cancel(self) -> object: ...


class Executor(ABC):
    """Runs pure tasks. A task and its items must be picklable."""

    name: str
    spill_folder: str | None = None
    """Where a task may spill, if not in the temporary folder of its machine."""

    @property
    @abstractmethod
    def workers(self) -> int:
        """How many tasks run at once. On a cluster this changes as nodes come and go."""

    @property
    @abstractmethod
    def task_memory(self) -> int:
        """The bytes that one task may use. On a cluster this follows the nodes too."""

    def map(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Give each item's result in order, reading items only a little ahead."""
        return self._schedule(lambda item: self._start(task, item), items)

    def produce(
        self, task: Callable[[T], Yields[Any, R]], items: Iterable[T]
    ) -> Iterator[Output[R]]:
        """Like `map`, for tasks that yield blocks. The executor stores those."""
        return self._schedule(lambda item: self._start_yielding(task, item), items)

    def deal(
        self,
        task: Callable[[Iterable[S]], Yields[Any, R]],
        items: Iterable[S],
        total: int | None,
        advance: Advance,
        largest: int | None = None,
    ) -> Iterator[Output[R]]:
        """Like `produce`, but share the items out among a few large tasks.

        `advance` is given the sizes of the items that are done. With `largest`, each task gets
        consecutive items of about that size at most.
        """
        batches = self.batches(items, total, LARGEST_BATCH if largest is None else largest)
        return self._schedule(lambda batch: self._start_batch(task, batch, advance), batches)

    def batches(
        self, items: Iterable[S], total: int | None, largest: int = LARGEST_BATCH
    ) -> Iterator[list[S]]:
        """Group items into tasks that shrink towards the end, so that all workers end together.

        `total` is the size of all the items. A task holds about `largest` bytes at most, unless
        that would make more than `MOST_LARGE_BATCHES` tasks.
        """
        batch: list[S] = []
        filled = done = 0
        for item in items:
            batch.append(item)
            filled += item.size
            if total is None:  # The items hold their data, so a task must be small.
                wanted = 2**25
            else:
                share = max((total - done) // 2, total // 24) // self.workers
                wanted = min(share, max(largest, total // MOST_LARGE_BATCHES))
            if filled >= wanted:
                yield batch
                batch, filled, done = [], 0, done + filled
        if batch:
            yield batch

    def on_other_nodes(self, task: Callable[[], R]) -> dict[str, R]:
        """Run a check once on each node of a cluster, and give the results by the node's name."""
        return {}

    @property
    def _window(self) -> int:
        """How many tasks may be unfinished."""
        return self.workers

    @abstractmethod
    def _start(self, task: Callable[[T], R], item: T) -> Ticket: ...

    @abstractmethod
    def _start_yielding(self, task: Callable[[T], Yields[Any, R]], item: T) -> Ticket: ...

    @abstractmethod
    def _start_batch(
        self, task: Callable[[Iterable[S]], Yields[Any, R]], batch: list[S], advance: Advance
    ) -> Ticket: ...

    @abstractmethod
    def _wait(self, tickets: Sequence[Any]) -> Iterable[Ticket]:
        """Give the tickets that are done, after waiting a short while for the first."""

    def _schedule(self, start: Callable[[T], Ticket], items: Iterable[T]) -> Iterator[Any]:
        tickets = enumerate(map(start, items))
        running: dict[Ticket, int] = {}
        finished: dict[int, Any] = {}
        turn = 0
        try:
            while True:
                # Results are buffered, so one slow task does not leave the other workers idle.
                while len(running) < self._window and len(finished) < 8 * self._window:
                    number, ticket = next(tickets, (0, None))
                    if ticket is None:
                        break
                    running[ticket] = number
                if turn in finished:
                    yield finished.pop(turn)
                    turn += 1
                elif running:
                    for ticket in self._wait(list(running)):
                        finished[running.pop(ticket)] = ticket.result()
                else:
                    return
        finally:
            for ticket in running:
                ticket.cancel()
