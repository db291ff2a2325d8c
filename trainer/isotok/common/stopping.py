"""Cooperative cancellation of worker threads, since Ctrl-C reaches only the main thread."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from typing import Any, TypeVar

T = TypeVar("T")


class _Thread(threading.local):
    stop = threading.Event()  # The default for threads that never call `stop_on`.


_current = _Thread()
_calls: set[Future[Any]] = set()  # The calls of `call_interruptibly` that have not returned.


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
    """Sleep, but raise `CancelledError` as soon as this thread is told to stop."""
    if _current.stop.wait(seconds):
        raise CancelledError


def call_interruptibly(call: Callable[[], T], seconds: float = math.inf) -> T:
    """Make a call that may block in native code, and stay able to stop.

    The call runs on a thread of its own. That thread is left behind if this thread is told to stop
    (`CancelledError`), or if the call takes longer than `seconds` (`TimeoutError`).
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    pause(0)
    _calls.add(result)
    result.add_done_callback(_calls.discard)
    threading.Thread(target=run, name="isotok-call", daemon=True).start()
    deadline = time.monotonic() + seconds
    while not wait([result], 0.1).done:
        pause(0)
        if time.monotonic() > deadline:
            raise TimeoutError
    return result.result()


def calls_end_within(seconds: float) -> bool:
    """Wait for the calls that were left behind, and say whether all have returned."""
    return not wait(list(_calls), seconds).not_done
