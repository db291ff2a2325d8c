"""The owner's check, which comes before any file is replaced or deleted.

A file is isotok's own if isotok wrote it, nobody has changed it since, and no link leads to it.
Even so, a run never replaces one of its inputs.
"""

import hashlib
import os
import posixpath
import tempfile
from collections.abc import Callable, Iterable

from isotok import storage
from isotok.errors import ConfigError
from isotok.output_folder.locking import hidden_name

IsOurs = Callable[[storage.File], bool]
"""A test of whether isotok wrote a file, by its content or by a list of what was written."""


def require_own(
    folder: str, name: str, is_ours: IsOurs, fault: str, advice: str = ""
) -> storage.File | None:
    """Raise ConfigError unless `name` within `folder` is free or is isotok's own. Return the file.

    `fault` says what is wrong with a file that fails `is_ours`, as in "is not a counts file".
    `advice` ends the message.
    """
    path = storage.join(folder, name)
    found = storage.stat(path)
    if link := _link_in(folder, name):
        path, fault = link, "is a link"
    elif found is None or (not found.is_folder and is_ours(found)):
        return found
    elif found.is_folder:
        fault = "is a folder"
    raise ConfigError(
        f"{path} exists and {fault}, so it will not be replaced. Move it away, or choose another "
        f"output. {advice}".rstrip()
    )


def require_replaceable(path: str, is_ours: IsOurs, fault: str) -> None:
    """Raise ConfigError unless a single output file can be written at `path`."""
    folder, name = os.path.split(path)
    require_writable_folder(folder)
    require_own(folder, name, is_ours, fault)


def require_spared(inputs: Iterable[str], outputs: Iterable[str | None]) -> None:
    """Raise ConfigError if a path that the run writes is, under any name, one that it reads."""
    written = {storage.resolved(path): path for path in outputs if path and storage.stat(path)}
    for path in inputs if written else ():
        if output := written.get(storage.resolved(path)):
            raise ConfigError(
                f"{output} is one of this run's inputs, and would be lost. Choose another output."
            )


def require_writable_folder(folder: str) -> None:
    """Raise ConfigError unless a file can be written in the folder, which need not exist yet."""
    try:
        if storage.is_remote(folder):
            storage.write_bytes(probe := storage.join(folder, hidden_name()), b"")
            storage.delete(probe)
        else:
            tempfile.TemporaryFile(dir=_nearest_folder(folder)).close()
    except OSError as error:
        raise unwritable(folder, error) from None


def unwritable(output: str, error: OSError) -> ConfigError:
    reason = error.strerror or error
    return ConfigError(f"Cannot write to {output or '.'}: {reason}. Choose another output.")


def has_hash(sha256: str) -> IsOurs:
    """The test for a file whose SHA-256 was recorded when it was written."""

    def is_unchanged(file: storage.File) -> bool:
        digest = hashlib.sha256()
        with storage.open_input(file) as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest() == sha256

    return is_unchanged


def start_of(file: storage.File, size: int) -> bytes:
    """The first bytes of a file, by which a format of isotok's can be recognized."""
    with storage.open_input(file) as stream:
        return stream.read(size)


def _link_in(folder: str, name: str) -> str | None:
    """A link on the way from `folder` to `name`. It may lead to another result's files."""
    while name.strip("/") and not storage.is_remote(folder):
        if os.path.islink(path := os.path.join(folder, name)):
            return path
        name = posixpath.dirname(name)
    return None


def _nearest_folder(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(os.path.abspath(path))
    return path
