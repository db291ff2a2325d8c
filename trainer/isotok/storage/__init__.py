"""Local paths and URLs behind one set of calls.

Failures are `OSError`s that name the path; remote ones that may pass are tried again first.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, Protocol, TypeVar

from isotok.common.stopping import stop_on
from isotok.storage import local
from isotok.storage.files import File as File
from isotok.storage.files import is_bucket as is_bucket
from isotok.storage.files import is_remote as is_remote
from isotok.storage.files import require_writable as require_writable
from isotok.storage.files import resolved as resolved

T = TypeVar("T")

_REQUESTS_AT_ONCE = 32


class _Store(Protocol):
    def stat(self, path: str) -> File | None: ...
    def list_files(self, folder: str, enter: Callable[[str], bool]) -> Iterator[File]: ...
    def open_input(self, path: str, expected: File | None) -> AbstractContextManager[BinaryIO]: ...
    def open_output(self, path: str) -> AbstractContextManager[BinaryIO]: ...
    def move(self, source: str, destination: str) -> None: ...
    def delete(self, path: str) -> None: ...


def join(folder: str, *names: str) -> str:
    if is_remote(folder):
        return "/".join([folder.rstrip("/"), *names])
    return os.path.join(folder, *names)


def stat(path: str) -> File | None:
    """The file or folder at a path, or None."""
    return _store(path).stat(path)


def pin(path: str, commits: dict[str, str]) -> tuple[str, str | None]:
    """A path on the hub at one commit, and that commit. Any other path stays as it is.

    `commits` remembers each repository's, for later calls.
    """
    if not path.startswith("hf://"):
        return path, None
    from isotok.storage import remote

    return remote.pin(path, commits)


def list_files(folder: str, enter: Callable[[str], bool] = lambda folder: True) -> list[File]:
    """The files at any depth, by path, in the subfolders that `enter` accepts.

    A missing folder has none. `version` is empty where only `stat` can tell it.
    """
    return sorted(_store(folder).list_files(folder, enter), key=lambda file: file.path)


def open_input(file: File | str) -> AbstractContextManager[BinaryIO]:
    """A seekable stream. A `File` from `stat` must be unchanged on entering and on leaving."""
    path, expected = (file.path, file) if isinstance(file, File) else (file, None)
    return _store(path).open_input(path, expected)


def read_bytes(path: str) -> bytes:
    with open_input(path) as stream:
        return stream.read()


def write_bytes(path: str, data: bytes | memoryview) -> None:
    """Write all or nothing, making folders as needed."""
    with open_output(path) as stream:
        stream.write(data)


def open_output(path: str) -> AbstractContextManager[BinaryIO]:
    """Like `write_bytes`, for data too large to hold. The file appears only on success."""
    return _store(path).open_output(path)


def move(source: str, destination: str) -> None:
    """Move a file within one store, replacing any that is there."""
    _store(source).move(source, destination)


def delete(path: str) -> None:
    """Remove a file, or a folder with all it holds. It need not exist."""
    _store(path).delete(path)


def for_each(action: Callable[[File], T], files: list[File]) -> Iterable[T]:
    """The results in order. Remote files are handled many at once, as each waits on the network."""
    if not any(is_remote(file.path) for file in files):
        return map(action, files)
    from concurrent.futures import ThreadPoolExecutor

    stop = threading.Event()
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE, "isotok", stop_on, (stop,)) as pool:
        try:
            return list(pool.map(action, files))
        finally:
            stop.set()


def _store(path: str) -> _Store:
    if not is_remote(path):
        return local
    from isotok.storage import remote

    return remote
