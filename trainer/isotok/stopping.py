"""Cooperative cancellation of worker threads, since Ctrl-C reaches only the main thread."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import TypeVar

T = TypeVar("T")


class _Thread(threading.local):
    stop = threading.Event()  # The default for threads that never call `stop_on`.


_current = _Thread()


def stop_on(event: threading.Event) -> None:
    """Once the event is set, this thread's loops and pauses raise `CancelledError`."""
    _current.stop = event


def interruptible(items: Iterable[T]) -> Iterator[T]:
    """Wrap a task's long loop, so that it ends soon after Ctrl-C or another task's failure."""
    stop = _current.stop
    for item in items:
        if stop.is_set():
            raise CancelledError
        yield item


def pause(seconds: float) -> None:
    if _current.stop.wait(seconds):
        raise CancelledError
