"""Writes and syncs a task's files on a second thread, so that encoding does not wait for a disk."""

import errno
import fcntl
import mmap
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from isotok import storage
from isotok.common.stopping import pause, stop_on

_BUFFER_BYTES = 2**21
_MOST_WAITING = 16  # Enough to go on encoding while a shard is synced.

_Buffer = NDArray[np.uint8]
_Writing = Generator[None, _Buffer | None, None]


class DiskThread:
    """A thread that runs calls in order. If a call fails, the rest are skipped and it is raised.

    A receipt is therefore saved only once the files before it are whole, synced and in place.
    """

    def __init__(self) -> None:
        self._stop = threading.Event()
        self._thread = ThreadPoolExecutor(1, "isotok-disk", partial(stop_on, self._stop))
        self._waiting: deque[Future[None]] = deque()
        self._unfinished: set[_Writing] = set()
        self._spare_buffers: list[_Buffer] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self._wait_until(0)  # Even a task that failed keeps the shards that it had finished.
        except Exception:
            if not failure:
                raise
        finally:
            self._stop.set()
            self._thread.shutdown()
            for writing in self._unfinished:
                writing.close()

    def later(self, call: Callable[..., object], *arguments: object) -> None:
        self._wait_until(_MOST_WAITING - 1)
        self._waiting.append(self._thread.submit(self._run, partial(call, *arguments)))

    @contextmanager
    def create(self, path: str) -> Iterator[Callable[[Any], None]]:
        """Yield a function that appends bytes. The file appears later, unless the body raises."""
        self._unfinished.add(writing := _writing(path))
        self.later(next, writing)
        buffer, filled = self._buffer(), 0

        def append(data: Any) -> None:
            nonlocal buffer, filled
            rest = np.frombuffer(data, np.uint8)
            while len(rest):
                count = min(len(rest), len(buffer) - filled)
                buffer[filled : filled + count] = rest[:count]
                rest, filled = rest[count:], filled + count
                if filled == len(buffer):
                    self.later(self._write, writing, buffer, filled)
                    buffer, filled = self._buffer(), 0

        yield append
        self.later(self._write, writing, buffer, filled)
        self.later(next, writing, None)
        self.later(self._unfinished.remove, writing)

    def _buffer(self) -> _Buffer:
        return self._spare_buffers.pop() if self._spare_buffers else _huge_page()

    def _write(self, writing: _Writing, buffer: _Buffer, filled: int) -> None:
        writing.send(buffer[:filled])
        self._spare_buffers.append(buffer)

    def _run(self, call: Callable[[], object]) -> None:
        pause(0)
        try:
            call()
        except BaseException:
            self._stop.set()
            raise

    def _wait_until(self, left: int) -> None:
        while len(self._waiting) > left:
            while not wait([self._waiting[0]], 0.1).done:
                pause(0)
            self._waiting[0].result()  # A call that failed stays first, and fails every later wait.
            self._waiting.popleft()


def _huge_page() -> _Buffer:
    """A buffer aligned for `O_DIRECT`, which writes several times as fast from a huge page."""
    memory = mmap.mmap(-1, 2 * _BUFFER_BYTES, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # Not every system has huge pages.
        memory.madvise(mmap.MADV_HUGEPAGE)
    array = np.frombuffer(memory, np.uint8)
    return array[-array.ctypes.data % _BUFFER_BYTES :][:_BUFFER_BYTES]


def _writing(path: str) -> _Writing:
    """Write the buffers sent to this generator, until None. Closing it early leaves no file."""
    # A remote file is gathered on disk, and soon read again to be uploaded.
    is_direct = hasattr(os, "O_DIRECT") and not storage.is_remote(path)
    with storage.open_output(path) as stream:
        while (part := (yield)) is not None:
            done = _write_direct(stream, part) if is_direct and len(part) == _BUFFER_BYTES else 0
            stream.write(part[done:].data)


def _write_direct(stream: BinaryIO, part: _Buffer) -> int:
    """Write with `O_DIRECT`, since filling the page cache would take about a tenth of a run.

    Returns the bytes written, which are none on a filesystem that does not allow it.
    """
    stream.flush()
    flags = fcntl.fcntl(stream, fcntl.F_GETFL)
    try:
        fcntl.fcntl(stream, fcntl.F_SETFL, flags | os.O_DIRECT)
        return os.write(stream.fileno(), part.data)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return 0
    finally:
        fcntl.fcntl(stream, fcntl.F_SETFL, flags)
