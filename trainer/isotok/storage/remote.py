"""Files at URLs. All that differs from one store to the next is in `stores/`."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from isotok.errors import InputError
from isotok.storage.files import File, changed, require_writable, staying_as
from isotok.storage.retrying import attempt
from isotok.storage.stores.hub import Hub
from isotok.storage.stores.refusals import Unavailable
from isotok.storage.stores.store import Bucket, ReadAt, Store

_FIRST_REQUEST = 128 << 10
_LARGEST_REQUEST = 8 << 20
_LONGEST_SKIP = 1 << 20  # Fetching this much costs about as much time as another request.


def stat(path: str) -> File | None:
    return attempt(path, lambda store: store.stat(path))


def is_unchanged(file: File) -> bool:
    return attempt(file.path, lambda store: store.is_unchanged(file))


def pin(path: str, commits: dict[str, str]) -> tuple[str, str | None]:
    try:
        return attempt(path, lambda store: cast(Hub, store).pin(path, commits))
    except (FileNotFoundError, PermissionError):  # The hub denies access to what does not exist.
        raise InputError(
            f"The hub shows no such repository or revision as in {path}. Check the name. If it "
            "is private or gated, set HF_TOKEN on every machine."
        ) from None


def list_files(folder: str, enter: Callable[[str], bool]) -> Iterator[File]:
    root = folder.rstrip("/")
    entered: dict[str, bool] = {root: True}

    def is_entered(parent: str) -> bool:
        if parent not in entered:
            entered[parent] = is_entered(parent.rpartition("/")[0]) and enter(parent)
        return entered[parent]

    try:
        files = attempt(folder, lambda store: store.list_files(root, is_entered))
    except FileNotFoundError:
        if stat(folder):  # It was a folder inside that went missing.
            raise
        return
    inside = [file for file in files if file.path != root and not file.path.endswith("/")]
    taken = [file for file in inside if is_entered(file.path.rpartition("/")[0])]
    # An empty object with the name of a folder only marks that folder.
    yield from (file for file in taken if file.size or file.path not in entered)


@contextmanager
def open_input(path: str, expected: File | None) -> Iterator[BinaryIO]:
    store, opened, read_at = attempt(path, lambda store: (store, *store.open(path)))
    if expected and opened != expected and not is_unchanged(expected):
        raise changed(path)
    # Not every store ties reads to a version, so it is compared afterwards to detect a rewrite.
    with staying_as(expected, lambda _: expected if expected and is_unchanged(expected) else None):
        yield cast(BinaryIO, _Download(store, opened, read_at))


@contextmanager
def open_output(path: str) -> Iterator[BinaryIO]:
    """The content is spooled to a temporary file, so that a failed upload can be repeated."""
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.flush()

        def upload(bucket: Bucket) -> None:
            # An upload that is left running after Ctrl-C must still find its file whole.
            with open(os.dup(spool.fileno()), "rb") as content:
                size = content.seek(0, io.SEEK_END)
                content.seek(0)
                bucket.write(path, content, size)

        _change(path, upload)


def move(source: str, destination: str) -> None:
    # The copy and the delete are retried apart: a repeated move could find its source gone.
    _change(source, lambda bucket: bucket.copy(source, destination))
    delete(source)


def delete(path: str) -> None:
    with suppress(FileNotFoundError):
        _change(path, lambda bucket: bucket.delete(path))


def _change(path: str, action: Callable[[Bucket], None]) -> None:
    require_writable(path)
    attempt(path, lambda store: action(cast(Bucket, store)))


class _Download(io.BufferedIOBase):
    """A stream that reads an object by ranges, and retries each range by itself.

    The ranges grow while the reader moves forward, even if it skips a little, as between the
    columns of a Parquet file.
    """

    def __init__(self, store: Store, file: File, read_at: ReadAt) -> None:
        self._store = store
        self._read_at = read_at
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
        is_sequential = 0 <= start <= len(self._held) + _LONGEST_SKIP
        data = self._held[start : start + size] if is_sequential else b""
        if missing := size - len(data):
            ahead = min(4 * len(self._held), _LARGEST_REQUEST) if is_sequential else 0
            self._fetch(self._position + len(data), max(missing, ahead, _FIRST_REQUEST))
            data += self._held[:missing]
        self._position += size
        return data

    def _fetch(self, start: int, size: int) -> None:
        size = min(size, self._file.size - start)

        def fetch(store: Store) -> bytes:
            if store is not self._store:  # The old client's handle has the old credentials.
                opened, read_at = store.open(self._file.path)
                if opened != self._file and not store.is_unchanged(self._file):
                    raise changed(self._file.path)
                self._store, self._read_at = store, read_at
            try:
                data = self._read_at(start, size)
                if len(data) != size:
                    raise OSError(f"{size:,} bytes were asked for, and {len(data):,} came")
            except OSError as error:
                if isinstance(error, Unavailable) and error.seconds > 0:
                    raise
                # An object that has been replaced or has shrunk would fail on every try.
                if not store.is_unchanged(self._file):
                    raise changed(self._file.path) from None
                raise
            return data

        self._held, self._held_at = attempt(self._file.path, fetch), start
