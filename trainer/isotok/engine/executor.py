"""What every executor offers, and the scheduling that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from isotok.engine.blocks import Bundle, Parcel
from isotok.progress import Advance


class Sized(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound=Sized)

Production = Generator[Bundle | int, None, R]
"""A running task that yields bundles to keep and amounts of progress, then returns a summary.

Run again on the same item, it must yield the same bundles: Ray replays it to replace lost ones.
"""

Produced = tuple[R, list[Parcel]]


def divert(production: Production[R], keep: Callable[[Bundle], object]) -> Generator[int, None, R]:
    """Hand a production's bundles to `keep`, and pass on its progress and its summary."""
    while True:
        try:
            step = next(production)
        except StopIteration as end:
            summary: R = end.value
            return summary
        if isinstance(step, int):
            yield step
        else:
            keep(step)
        del step  # The task's next stretch must not hold its last bundle.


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
        """The bytes that one task may use."""

    def map(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Give each item's result in order, reading items only a little ahead."""
        return self._schedule(lambda item: self._start(task, item), items)

    def produce(
        self,
        task: Callable[[T], Production[R]],
        items: Iterable[T],
        advance: Advance = lambda amount: None,
    ) -> Iterator[Produced[R]]:
        """Like `map`, but what the tasks yield stays out of the caller's memory."""
        return self._schedule(lambda item: self._start_production(task, item, advance), items)

    def deal(
        self,
        task: Callable[[Iterable[S]], Production[R]],
        items: Iterable[S],
        total: int | None,
        advance: Advance,
    ) -> Iterator[Produced[R]]:
        """Like `produce`, but share the items out among a few large tasks."""
        return self.produce(task, self.batches(items, total), advance)

    def batches(
        self, items: Iterable[S], total: int | None, largest: int = 2**30
    ) -> Iterator[list[S]]:
        """Group items into tasks that shrink towards the end, so that all workers end together.

        `total` is the size of all the items. `largest` gives way where it would make more than
        a few thousand tasks.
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
                wanted = min(share, max(largest, total // 2048))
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
    def _start_production(
        self, task: Callable[[T], Production[R]], item: T, advance: Advance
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
                # Results wait for their turn, so a slow task holds the others up only at length.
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
