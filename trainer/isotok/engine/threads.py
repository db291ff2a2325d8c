"""Runs tasks on threads of this process. The native loops release the GIL."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from isotok.engine import machine
from isotok.engine.blocks import Parcel
from isotok.engine.executor import Executor, Produced, Production, R, S, T, divert
from isotok.engine.spill import Shelf
from isotok.progress import Advance
from isotok.stopping import stop_on

_PATIENCE = 0.1  # Seconds between looks at whether the run has failed.


class ThreadExecutor(Executor):
    name = "local"

    def __init__(
        self, workers: int, memory: int | None = None, spill_folder: str | None = None
    ) -> None:
        self.spill_folder = spill_folder
        self._workers = workers
        usable = machine.usable_memory(memory)
        self._shelf = Shelf(usable // 4, spill_folder)
        self._task_memory = usable * 3 // 4 // workers
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(workers, "isotok", stop_on, (self._stop,))

    @property
    def workers(self) -> int:
        return self._workers

    @property
    def task_memory(self) -> int:
        return self._task_memory

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)
        self._shelf.close()

    def deal(
        self,
        task: Callable[[Iterable[S]], Production[R]],
        items: Iterable[S],
        total: int | None,
        advance: Advance,
    ) -> Iterator[Produced[R]]:
        """One task for each thread, which takes the next item whenever it is free.

        The items are drawn on the caller's thread: a user's iterator may be tied to it.
        """
        waiting: queue.Queue[S | None] = queue.Queue(self.workers + 1)

        def feed() -> Iterator[S]:
            while not self._stop.is_set():
                with suppress(queue.Empty):
                    if (item := waiting.get(timeout=_PATIENCE)) is None:
                        return
                    yield item

        def offer(item: S | None) -> None:
            while True:
                for future in filter(Future.done, running):
                    future.result()
                with suppress(queue.Full):
                    return waiting.put(item, timeout=_PATIENCE)

        running: list[Future[Produced[R]]] = []
        for item in items:
            if len(running) < self.workers:
                running.append(self._start_production(task, feed(), advance))
            offer(item)
        for _ in running:
            offer(None)
        return self._schedule(lambda future: future, running)

    def _start(self, task: Callable[[T], R], item: T) -> Future[R]:
        return self._pool.submit(task, item)

    def _start_production(
        self, task: Callable[[T], Production[R]], item: T, advance: Advance
    ) -> Future[Produced[R]]:
        return self._pool.submit(self._shelve, task(item), advance)

    def _shelve(self, production: Production[R], advance: Advance) -> Produced[R]:
        parcels: list[Parcel] = []
        amounts = divert(production, lambda bundle: parcels.append(self._shelf.put(bundle)))
        while True:
            try:
                advance(next(amounts))
            except StopIteration as end:
                return end.value, parcels

    def _wait(self, tickets: Sequence[Future[Any]]) -> set[Future[Any]]:
        return wait(tickets, _PATIENCE, FIRST_COMPLETED).done
