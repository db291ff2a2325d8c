"""Runs tasks on threads of this process. The native loops release the GIL."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from isotok.common import machine
from isotok.common.stopping import stop_on
from isotok.engine.blocks import Output, Yields, run_task
from isotok.engine.executor import TASK_CORES, TASK_MEMORY, Executor, R, S, T
from isotok.engine.spill import SpillStore
from isotok.progress import Advance

_PATIENCE = 0.1  # Seconds between checks of whether the run has failed.


class ThreadExecutor(Executor):
    name = "local"

    def __init__(
        self, workers: int, memory: int | None = None, spill_folder: str | None = None
    ) -> None:
        self.spill_folder = spill_folder
        self._workers = workers = machine.tasks_that_fit(workers, memory)
        usable = machine.usable_memory(memory)
        self._store = SpillStore(usable // 4, spill_folder)
        self._task_memory = usable * 3 // 4 // workers
        self._unfinished: set[Future[Any]] = set()
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(workers, "isotok", self._enter_thread)

    def _enter_thread(self) -> None:
        stop_on(self._stop)
        TASK_MEMORY.set(self._task_memory)
        TASK_CORES.set(lambda: max(self._workers // max(len(self._unfinished), 1), 1))

    @property
    def workers(self) -> int:
        return self._workers

    @property
    def task_memory(self) -> int:
        return self._task_memory

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)
        self._store.close()

    def deal(
        self,
        task: Callable[[Iterable[S]], Yields[Any, R]],
        items: Iterable[S],
        total: int | None,
        advance: Advance,
        largest: int | None = None,
    ) -> Iterator[Output[R]]:
        """Share the items out among the threads.

        Without `largest`, each thread runs one task, which takes an item whenever it is free.
        The items are drawn on the caller's thread: a user's iterator may be tied to it.
        """
        if largest is not None:
            return super().deal(task, items, total, advance, largest)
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

        running: list[Future[Output[R]]] = []
        for item in items:
            if len(running) < self.workers:
                running.append(self._start_batch(task, feed(), advance))
            offer(item)
        for _ in running:
            offer(None)
        return self._schedule(lambda future: future, running)

    def _start(self, task: Callable[[T], R], item: T) -> Future[R]:
        future = self._pool.submit(task, item)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _start_yielding(self, task: Callable[[T], Yields[Any, R]], item: T) -> Future[Output[R]]:
        return self._start(lambda item: run_task(task(item), self._store.put), item)

    def _start_batch(
        self, task: Callable[[Iterable[S]], Yields[Any, R]], batch: Iterable[S], advance: Advance
    ) -> Future[Output[R]]:
        def reporting() -> Iterator[S]:
            for item in batch:
                yield item
                advance(item.size)

        return self._start_yielding(task, reporting())

    def _wait(self, tickets: Sequence[Future[Any]]) -> set[Future[Any]]:
        return wait(tickets, _PATIENCE, FIRST_COMPLETED).done
