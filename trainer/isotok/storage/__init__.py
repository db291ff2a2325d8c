"""Local paths and URLs behind one set of calls.

A failure is an `OSError` that names the path. A remote call is first retried, unless the object is
missing.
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
    """The functions that both `local.py` and `remote.py` have."""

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


def is_unchanged(file: File) -> bool:
    """Whether a file that `stat` described is still there, in that version."""
    if not is_remote(file.path):
        return stat(file.path) == file
    from isotok.storage import remote  # Imported late, for a quick start on local files.

    return remote.is_unchanged(file)


def pin(path: str, commits: dict[str, str]) -> tuple[str, str | None]:
    """Pin an `hf://` path to a commit, and return the new path and the commit.

    Any other path is returned as it is, with None. `commits` caches the commit of each repository,
    so that all paths into one repository get the same commit.
    """
    if not path.startswith("hf://"):
        return path, None
    from isotok.storage import remote  # Imported late, for a quick start on local files.

    return remote.pin(path, commits)


def list_files(folder: str, enter: Callable[[str], bool] = lambda folder: True) -> list[File]:
    """List the files under a folder at any depth, sorted by path.

    A subfolder is skipped unless `enter` accepts it. A missing folder has no files. Some stores
    list no versions: a file's `version` is then empty, and `stat` gives it.
    """
    return sorted(_store(folder).list_files(folder, enter), key=lambda file: file.path)


def open_input(file: File | str) -> AbstractContextManager[BinaryIO]:
    """Open a file as a seekable stream.

    Given a `File` from `stat`, it raises InputError if the file has changed, both when it opens
    the stream and when it closes it.
    """
    path, expected = (file.path, file) if isinstance(file, File) else (file, None)
    return _store(path).open_input(path, expected)


def read_bytes(path: str) -> bytes:
    with open_input(path) as stream:
        return stream.read()


def write_bytes(path: str, data: bytes | memoryview) -> None:
    """Write a file atomically, and make its folders if they are missing."""
    with open_output(path) as stream:
        stream.write(data)


def open_output(path: str) -> AbstractContextManager[BinaryIO]:
    """Open a stream to write a file atomically. The file appears when the block succeeds."""
    return _store(path).open_output(path)


def move(source: str, destination: str) -> None:
    """Move a file within one store, replacing any that is there."""
    _store(source).move(source, destination)


def delete(path: str) -> None:
    """Remove a file, or a folder with all it holds. It need not exist."""
    _store(path).delete(path)


def for_each(action: Callable[[File], T], files: list[File]) -> Iterable[T]:
    """Call `action` on each file, and give the results in order. Remote files go in parallel."""
    if not any(is_remote(file.path) for file in files):
        return map(action, files)
    from concurrent.futures import ThreadPoolExecutor  # Imported late, for a quick start.

    stop = threading.Event()
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE, "isotok", stop_on, (stop,)) as pool:
        try:
            return list(pool.map(action, files))
        finally:
            stop.set()


def _store(path: str) -> _Store:
    if not is_remote(path):
        return local
    from isotok.storage import remote  # Imported late, for a quick start on local files.

    return remote
