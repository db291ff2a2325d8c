"""Files on this machine, through plain system calls."""

import os
import shutil
import stat as modes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from isotok.errors import InputError
from isotok.storage.files import File, changed, staying_as


def stat(path: str) -> File | None:
    try:
        return _describe(path, os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def list_files(folder: str, enter: Callable[[str], bool]) -> Iterator[File]:
    if not os.path.isdir(folder):
        return
    pending: list[tuple[str, tuple[str, ...]]] = [(folder, (os.path.realpath(folder),))]
    while pending:
        current, ancestors = pending.pop()
        with os.scandir(current) as entries:
            for entry in entries:
                if entry.is_dir():
                    # A link back to an ancestor would be followed for ever.
                    target = os.path.realpath(entry.path)
                    if target not in ancestors and enter(entry.path):
                        pending.append((entry.path, (*ancestors, target)))
                elif found := stat(entry.path):
                    yield found
                elif entry.is_symlink():
                    # Listed, so that reading it fails by name: its text must not just go missing.
                    yield File(entry.path, 0, "")


@contextmanager
def open_input(path: str, expected: File | None) -> Iterator[BinaryIO]:
    # Opening a pipe would wait for a writer.
    if not modes.S_ISREG((status := os.stat(path)).st_mode):
        raise InputError(f"{path} is not a regular file. Save its content to a file first.")
    if expected and _describe(path, status) != expected:
        raise changed(path)
    with open(path, "rb") as stream, staying_as(expected, stat):
        yield stream


@contextmanager
def open_output(path: str) -> Iterator[BinaryIO]:
    folder = os.path.dirname(path) or "."
    os.makedirs(folder, exist_ok=True)
    partial = os.path.join(folder, f".{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from error
    finally:
        with suppress(OSError):
            os.unlink(partial)


def move(source: str, destination: str) -> None:
    os.makedirs(os.path.dirname(destination) or ".", exist_ok=True)
    os.replace(source, destination)


def delete(path: str) -> None:
    with suppress(FileNotFoundError):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def _describe(path: str, status: os.stat_result) -> File:
    # Tools such as `cp -p` restore the modification time, but cannot restore the change time.
    version = f"{status.st_mtime_ns}-{status.st_ctime_ns}"
    return File(path, status.st_size, version, modes.S_ISDIR(status.st_mode))
