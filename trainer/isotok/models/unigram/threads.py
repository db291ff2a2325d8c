"""Sharing work among threads, so that the caller only waits and Ctrl-C is prompt."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core

SYMBOLS_PER_TASK = 1 << 18


@contextmanager
def open_pool(threads: int) -> Iterator[Executor]:
    """A thread pool. On exit, it drops waiting tasks and stops the native loops of running ones."""
    flag = _core.StopFlag()
    pool = ThreadPoolExecutor(threads, initializer=flag.watch)
    try:
        yield pool
    finally:
        flag.set()
        pool.shutdown(cancel_futures=True)


def spans(bounds: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Divide items into ranges of about one task's size. `bounds` has the items' offsets."""
    cuts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], SYMBOLS_PER_TASK))
    return list(pairwise(sorted({0, *cuts.tolist(), len(bounds) - 1})))


def sum_over_words(
    add: Callable[..., None],
    starts: NDArray[np.int64],
    weights: NDArray[np.int64],
    size: int,
    pool: Executor,
) -> NDArray[np.int64]:
    """Call `add(starts, weights, totals)` on ranges of words, and sum all threads' totals."""
    by_thread: dict[int, NDArray[np.int64]] = {}

    def add_span(span: tuple[int, int]) -> None:
        start, stop = span
        if (thread := threading.get_ident()) not in by_thread:
            by_thread[thread] = np.zeros(size, np.int64)
        add(starts[start : stop + 1], weights[start:stop], by_thread[thread])

    list(pool.map(add_span, spans(starts)))
    return sum(by_thread.values(), np.zeros(size, np.int64))
