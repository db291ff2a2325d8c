"""What a client of a remote store provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import BinaryIO

from isotok.storage.files import File

ReadAt = Callable[[int, int], bytes]
"""Takes an offset and a size."""

DENIED = "Access denied; check the credentials on every machine"


class Store(ABC):
    """A method makes one try. Its `OSError` is worth another, unless it is one of these two.

    `FileNotFoundError` means that the store said so, and `PermissionError` holds the remedy.
    """

    @abstractmethod
    def stat(self, url: str) -> File | None: ...

    @abstractmethod
    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        """The files at any depth. It may also give those in folders that `enter` declines."""

    @abstractmethod
    def open(self, url: str) -> tuple[File, ReadAt]: ...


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
