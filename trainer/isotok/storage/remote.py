"""Objects in S3 and Google Cloud Storage, through pyarrow.fs."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, cast

from pyarrow import fs

from isotok.storage.buckets import attempt, key_of
from isotok.storage.files import File, changed, staying_as
from isotok.storage.uploading import upload

_FIRST_REQUEST = 128 << 10
_LARGEST_REQUEST = 8 << 20


def stat(path: str) -> File | None:
    with suppress(FileNotFoundError):
        return _open(path)[1]
    with suppress(FileNotFoundError):
        if attempt(path, lambda store, key: store.get_file_info(key)).type == fs.FileType.Directory:
            return File(path, 0, "", is_folder=True)
    return None


def list_files(folder: str, enter: Callable[[str], bool]) -> Iterator[File]:
    def listing(store: Any, key: str) -> Any:
        return store.get_file_info(fs.FileSelector(key, recursive=True, allow_not_found=True))

    root = folder.rstrip("/")
    entered: dict[str, bool] = {root: True}

    def is_entered(parent: str) -> bool:
        if parent not in entered:
            entered[parent] = is_entered(parent.rpartition("/")[0]) and enter(parent)
        return entered[parent]

    for info in attempt(folder, listing):
        path = root + info.path.removeprefix(key_of(root))
        if info.is_file and path != root and is_entered(path.rpartition("/")[0]):
            yield File(path, info.size, str(info.mtime_ns))


@contextmanager
def open_input(path: str, expected: File | None) -> Iterator[BinaryIO]:
    handle, opened = _open(path)
    if expected and opened != expected:
        raise changed(path)
    # Reads are not tied to a version, so the ETag is compared afterwards to detect a rewrite.
    with staying_as(expected, stat):
        yield cast(BinaryIO, _Download(handle, opened))


@contextmanager
def open_output(path: str) -> Iterator[BinaryIO]:
    """Gathered on disk first, as an upload can only be tried again from its start."""
    with tempfile.TemporaryFile() as spool:
        yield spool
        attempt(path, partial(upload, spool))


def move(source: str, destination: str) -> None:
    # In two steps, since a move that failed half-way could not be tried again.
    attempt(source, lambda store, key: store.copy_file(key, key_of(destination)))
    delete(source)


def delete(path: str) -> None:
    def remove(store: Any, key: str) -> None:
        if store.get_file_info(key).type == fs.FileType.Directory:
            store.delete_dir(key)
        else:
            store.delete_file(key)

    with suppress(FileNotFoundError):
        attempt(path, remove)


def _open(path: str) -> tuple[Any, File]:
    def head(store: Any, key: str) -> tuple[Any, File]:
        if "/" not in key:
            raise FileNotFoundError(key)
        handle = store.open_input_file(key)
        tags = {name.lower(): value for name, value in handle.metadata().items()}
        tag = tags.get("etag", b"").decode() or str(store.get_file_info(key).mtime_ns)
        return handle, File(path, handle.size(), tag)

    return attempt(path, head)


class _Download(io.BufferedIOBase):
    """Reads by range, each tried again alone. Requests grow while reading stays sequential."""

    def __init__(self, handle: Any, file: File) -> None:
        self._handle = handle
        self._file = file
        self._position = 0
        self._held = b""
        self._held_at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int | None = -1, /) -> bytes:
        left = max(0, self._file.size - self._position)
        size = left if size is None or size < 0 else min(size, left)
        start = self._position - self._held_at
        is_sequential = 0 <= start <= len(self._held)
        data = self._held[start : start + size] if is_sequential else b""
        if missing := size - len(data):
            ahead = min(4 * len(self._held), _LARGEST_REQUEST) if is_sequential else 0
            self._fetch(self._position + len(data), max(missing, ahead, _FIRST_REQUEST))
            data += self._held[:missing]
        self._position += size
        return data

    def _fetch(self, start: int, size: int) -> None:
        size = min(size, self._file.size - start)

        def fetch(store: Any, key: str) -> bytes:
            try:
                data: bytes = self._handle.read_at(size, start)
                if len(data) < size:
                    raise OSError("the reply was cut short")
            except OSError:
                # An object that has shrunk would fail on every try.
                if store.get_file_info(key).size != self._file.size:
                    raise changed(self._file.path) from None
                raise
            return data

        self._held, self._held_at = attempt(self._file.path, fetch), start
