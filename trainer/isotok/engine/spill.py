"""Keeps bundles in memory up to a limit, and the rest on disk."""

import os
import tempfile
import threading
from dataclasses import dataclass
from typing import IO

from isotok.engine.blocks import Bundle, Extent, HeldParcel, Parcel, from_ipc, to_ipc
from isotok.errors import IsotokError


class Shelf:
    """Safe to share between threads. Its file has no name, so even `kill -9` leaves nothing."""

    def __init__(self, room: int, folder: str | None = None) -> None:
        self._room = room
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, bundle: Bundle) -> Parcel:
        extent = Extent.of(bundle)
        with self._lock:
            if extent.nbytes <= self._room:
                self._room -= extent.nbytes
                return HeldParcel(extent, bundle)
        data = to_ipc(bundle)
        try:
            with self._lock:
                file = self._open()
                offset = file.seek(0, os.SEEK_END)
                written = 0
                while written < len(data):
                    written += file.write(data[written:])
        except OSError as error:
            raise IsotokError(
                f"Cannot spill counts to {self._folder or tempfile.gettempdir()}: "
                f"{error.strerror}. Free some space, or point run.work_dir or TMPDIR at a "
                "larger disk."
            ) from None
        return _SpilledParcel(extent, file, offset, len(data))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _open(self) -> IO[bytes]:
        if self._file is None:
            if self._folder:
                os.makedirs(self._folder, exist_ok=True)
            self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
        return self._file


@dataclass(frozen=True, slots=True)
class _SpilledParcel(Parcel):
    file: IO[bytes]
    offset: int
    size: int

    def load(self) -> Bundle:
        view = memoryview(bytearray(self.size))
        done = 0
        while done < self.size:  # One call reads at most 2 GiB.
            done += os.preadv(self.file.fileno(), [view[done:]], self.offset + done)
        return from_ipc(view)
