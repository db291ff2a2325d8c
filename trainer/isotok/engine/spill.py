"""Keeps blocks in memory up to a limit, and spills the rest to disk."""

import os
import pickle
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from isotok.engine.blocks import B, Block, BlockRef
from isotok.errors import IsotokError

_SMALLEST_FILE = 2**26


class _SpillFile:
    """A nameless file, so even `kill -9` leaves nothing. It closes when its last block is freed."""

    def __init__(self, folder: str | None) -> None:
        if folder:
            os.makedirs(folder, exist_ok=True)
        self.size = 0
        self._file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def append(self, data: memoryview) -> range:
        done = 0
        while done < len(data):
            done += os.pwrite(self._file.fileno(), data[done:], self.size + done)
        self.size += done
        return range(self.size - done, self.size)

    def read(self, place: range) -> memoryview:
        data = memoryview(bytearray(len(place)))
        done = 0
        while done < len(data):  # One call reads at most 2 GiB.
            done += os.preadv(self._file.fileno(), [data[done:]], place.start + done)
        return data


@dataclass(frozen=True, slots=True)
class _Spilled:
    file: _SpillFile
    places: list[range]
    """The byte ranges of the pickle and then of each array. Arrays are stored without a copy."""


class SpillStore:
    """Stores blocks in `memory` bytes, and on disk beyond that. Threads can share a store.

    A block's bytes return to the budget when its reference is dropped.
    """

    def __init__(self, memory: int, folder: str | None = None) -> None:
        self._free = memory
        # A reference can be dropped while the lock is held, so what it frees is queued.
        self._freed: deque[int] = deque()
        self._folder = folder
        self._files: list[weakref.ref[_SpillFile]] = []
        self._lock = threading.Lock()

    def put(self, block: B) -> BlockRef[B]:
        stored = _LocalRef(block.nbytes, self, block)
        with self._lock:
            while self._freed:
                self._free += self._freed.pop()
            fits = stored.nbytes <= self._free
            self._free -= stored.nbytes if fits else 0
        if fits:
            stored.give_back = weakref.finalize(stored, self._freed.append, stored.nbytes)
        else:
            stored.spill()
        return stored

    def write(self, block: Block) -> _Spilled:
        arrays: list[pickle.PickleBuffer] = []
        data = memoryview(pickle.dumps(block, protocol=5, buffer_callback=arrays.append))
        parts = [data, *(array.raw() for array in arrays)]
        try:
            with self._lock:
                file = self._file_to_append_to()
                return _Spilled(file, [file.append(part) for part in parts])
        except OSError as error:
            raise IsotokError(
                f"Cannot spill to {self._folder or tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or point run.work_dir or TMPDIR at a larger disk."
            ) from None

    def close(self) -> None:
        for file in self._open_files():
            file.close()

    def _open_files(self) -> list[_SpillFile]:
        return [file for reference in self._files if (file := reference())]

    def _file_to_append_to(self) -> _SpillFile:
        # Files grow with all that is spilled, so that a terabyte needs fewer than 100 of them.
        files = self._open_files()
        if not files or files[-1].size > max(_SMALLEST_FILE, sum(f.size for f in files) // 8):
            files.append(_SpillFile(self._folder))
            self._files = [weakref.ref(file) for file in files]
        return files[-1]


@dataclass(eq=False)
class _LocalRef(BlockRef[B]):
    store: SpillStore
    held: B | _Spilled
    give_back: Callable[[], object] | None = None

    def load(self) -> B:
        if not isinstance(held := self.held, _Spilled):
            return held
        data, *arrays = map(held.file.read, held.places)
        block: B = pickle.loads(data, buffers=arrays)
        return block

    def spill(self) -> None:
        if not isinstance(self.held, _Spilled):
            self.held = self.store.write(self.held)
            if self.give_back:
                self.give_back()

    def evict(self) -> None:
        with suppress(IsotokError):  # If the disk is full, the block can stay where it is.
            self.spill()
