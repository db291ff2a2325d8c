"""Keeps blocks in memory up to a limit, and spills the rest to disk."""

import os
import pickle
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from isotok.engine.blocks import B, Block, BlockRef
from isotok.errors import IsotokError


class SpillStore:
    """Safe to share between threads. Its file has no name, so even `kill -9` leaves nothing."""

    def __init__(self, memory: int, folder: str | None = None) -> None:
        self._free = memory
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, block: B) -> BlockRef[B]:
        stored = _LocalRef(block.nbytes, self, block)
        with self._lock:
            fits = stored.nbytes <= self._free
            self._free -= stored.nbytes if fits else 0
        if not fits:
            stored.spill()
        return stored

    def write(self, block: Block) -> range:
        """Append the block to the file, and give the range of bytes that it takes."""
        data = memoryview(pickle.dumps(block, protocol=5))
        try:
            with self._lock:
                file = self._open()
                start = file.seek(0, os.SEEK_END)
                written = 0
                while written < len(data):
                    written += file.write(data[written:])
        except OSError as error:
            raise IsotokError(
                f"Cannot spill to {self._folder or tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or point run.work_dir or TMPDIR at a larger disk."
            ) from None
        return range(start, start + written)

    def read(self, place: range) -> memoryview:
        data = memoryview(bytearray(len(place)))
        done = 0
        while done < len(data):  # One call reads at most 2 GiB.
            done += os.preadv(self._open().fileno(), [data[done:]], place.start + done)
        return data

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _open(self) -> IO[bytes]:
        if self._file is None:
            if self._folder:
                os.makedirs(self._folder, exist_ok=True)
            self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
        return self._file


@dataclass(eq=False)
class _LocalRef(BlockRef[B]):
    store: SpillStore
    block: B | None
    place: range = range(0)

    def load(self) -> B:
        block: B = pickle.loads(self.store.read(self.place)) if self.block is None else self.block
        return block

    def spill(self) -> None:
        if self.block is not None:
            self.place, self.block = self.store.write(self.block), None

    def evict(self) -> None:
        with suppress(IsotokError):  # With no room on disk, the block can stay where it is.
            self.spill()
