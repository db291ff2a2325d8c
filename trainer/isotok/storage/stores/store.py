"""What a client of a remote store provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import BinaryIO

from isotok.storage.files import File

ReadAt = Callable[[int, int], bytes]
"""A function that reads part of an open file, given an offset and a size."""


class Store(ABC):
    """A client that reads from one remote store. Each method makes one try.

    The caller retries any `OSError` but `FileNotFoundError`, which means that the store reported
    the file as missing. `PermissionError` means that access was denied: its message has the reason
    and the remedy, and the next try gets a new client.
    """

    is_anonymous = False
    """Whether a search for credentials found none. It is slow, so the client is then kept."""

    @abstractmethod
    def stat(self, url: str) -> File | None: ...

    @abstractmethod
    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        """List the files at any depth. `enter` is a hint, which a store may ignore."""

    @abstractmethod
    def open(self, url: str) -> tuple[File, ReadAt]: ...

    def is_unchanged(self, file: File) -> bool:
        """Whether the store still has this version of the file."""
        return self.stat(file.path) == file


class Bucket(Store):
    """A store that isotok also writes to."""

    @abstractmethod
    def write(self, url: str, content: BinaryIO, size: int) -> None:
        """The object appears whole, or not at all."""

    @abstractmethod
    def copy(self, source: str, destination: str) -> None: ...

    @abstractmethod
    def delete(self, url: str) -> None:
        """Remove an object, or a folder with all it holds."""
