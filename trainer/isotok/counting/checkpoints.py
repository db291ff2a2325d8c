"""Finished map tasks in the work directory. They are both the checkpoints and the cache.

A task writes its bundles as Arrow IPC streams, end to end in files named by their content, and
then a record of them, named by the shards it covers. Every write is atomic and equal names mean
equal counts, so runs share the folder without locks.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from xxhash import xxh3_128_hexdigest as digest_of

from isotok import __version__, storage
from isotok.engine.blocks import Bundle, Extent, Parcel, from_ipc, to_ipc
from isotok.errors import IsotokError
from isotok.stopping import interruptible

FORMAT = 1
PARTITIONS = 64
"""Fixed, so that runs with any number of workers can use each other's counts."""

Piece = tuple[str, int, int, str, int, int]
"""A stored bundle: its file's name, offset, size and digest, then its words and their bytes."""


def folder_for(work_dir: str, pipeline_fingerprint: str) -> str:
    name = digest_of(f"{__version__} {pipeline_fingerprint}".encode())
    return storage.join(work_dir, f"counts-v{FORMAT}", name)


@contextmanager
def work_dir_errors(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IsotokError(
            f"Cannot use the work directory {folder}: {error.strerror or error}. Free some space "
            "or change run.work_dir, then run again; finished counts are kept."
        ) from None


@dataclass(frozen=True)
class Checkpoint:
    """The counts of some shards of one source."""

    folder: str
    shards: list[str]
    report: Any
    pieces: list[Piece]

    @classmethod
    def read(cls, folder: str, path: str) -> Self | None:
        """None if the record is damaged, or was made for other counts than this folder's."""
        try:
            seal, _, body = storage.read_bytes(path).partition(b"\n")
        except FileNotFoundError:
            return None
        if seal != _seal(folder, body):
            return None
        record = json.loads(body)
        return cls(folder, record["shards"], record["report"], record["pieces"])

    @property
    def path(self) -> str:
        return storage.join(self.folder, digest_of(json.dumps(self.shards).encode()) + ".record")

    def write(self) -> None:
        record = {"shards": self.shards, "report": self.report, "pieces": self.pieces}
        body = json.dumps(record).encode()
        with work_dir_errors(self.folder):
            storage.write_bytes(self.path, _seal(self.folder, body) + b"\n" + body)

    def is_intact(self) -> bool:
        for start in interruptible(range(0, len(self.pieces), PARTITIONS)):
            pieces = self.pieces[start : start + PARTITIONS]
            try:
                with storage.open_input(storage.join(self.folder, pieces[0][0])) as stream:
                    if any(digest_of(stream.read(size)) != want for _, _, size, want, *_ in pieces):
                        return False
            except FileNotFoundError:
                return False
        return True

    def parcels_for(self, source: int) -> list[Parcel]:
        """The source's number is given anew, since configs may list it in different places."""
        return [
            _StoredParcel(Extent(words, word_bytes), self.folder, name, at, size, digest, source)
            for name, at, size, digest, words, word_bytes in self.pieces
        ]


class PieceWriter:
    """Takes bundles in partition order, and writes a file after each full round."""

    def __init__(self, folder: str) -> None:
        self.pieces: list[Piece] = []
        self._folder = folder
        self._data = bytearray()
        self._pending: list[tuple[int, int, str, int, int]] = []

    def add(self, bundle: Bundle) -> None:
        data, extent = to_ipc(bundle), Extent.of(bundle)
        self._pending.append(
            (len(self._data), len(data), digest_of(data), extent.words, extent.word_bytes)
        )
        self._data += data
        if len(self._pending) == PARTITIONS:
            name = digest_of(self._data) + ".arrows"
            with work_dir_errors(self._folder):
                storage.write_bytes(storage.join(self._folder, name), memoryview(self._data))
            self.pieces += [(name, *rest) for rest in self._pending]
            self._data, self._pending = bytearray(), []


def records_in(folder: str) -> Sequence[str]:
    return [file.path for file in storage.list_files(folder) if file.path.endswith(".record")]


def _seal(folder: str, body: bytes) -> bytes:
    # The folder's name stands for the pipeline, so a record copied from another fails too.
    return f"isotok-counts {FORMAT} {folder[-32:]} {digest_of(body)}".encode()


@dataclass(frozen=True, slots=True)
class _StoredParcel(Parcel):
    folder: str
    name: str
    offset: int
    size: int
    digest: str
    source: int

    def load(self) -> Bundle:
        path = storage.join(self.folder, self.name)
        try:
            with storage.open_input(path) as stream:
                stream.seek(self.offset)
                data = stream.read(self.size)
        except FileNotFoundError:
            data = b""
        if digest_of(data) != self.digest:
            raise IsotokError(
                f"{path} was damaged or removed during the run. Run again to recount that part."
            )
        return {(self.source, group): table for (_, group), table in from_ipc(data).items()}
