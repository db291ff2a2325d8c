"""The description of a stored file, and checks on its path."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from isotok.errors import ConfigError, InputError, redacted

_URL = re.compile(r"(\w+::)*[a-zA-Z][\w+.-]+://")


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int
    version: str
    """An ETag, a generation or a time, which changes when the file is rewritten.

    It is empty if the store gives none. Nothing is then reused from an earlier run on the file.
    """
    is_folder: bool = False


def is_remote(path: str) -> bool:
    return bool(_URL.match(path))


def is_bucket(path: str) -> bool:
    """Whether the path is in S3 or Cloud Storage, the remote stores that isotok can write to."""
    return path.startswith(("s3://", "gs://"))


def resolved(path: str) -> str:
    """The canonical form of a path, for telling whether two paths name the same place."""
    return path.rstrip("/") if is_remote(path) else os.path.realpath(path)


def require_writable(path: str) -> None:
    if is_remote(path) and not is_bucket(path):
        raise ConfigError(f"Cannot write to {path}. Use a local path, s3:// or gs://.")


def refuse_credentials(url: str) -> None:
    """Raise ConfigError if the URL may hold a password or a token."""
    scheme, _, key = url.partition("://")
    if is_bucket(url) and ":" in key.partition("/")[0]:
        url = f"{scheme}://***"  # A bucket has no port, so this is a key and its secret.
    elif redacted(url := url.replace(" ", "%20")) == url:
        return
    raise ConfigError(
        f"Keep credentials out of paths such as {url}, since paths are written to logs and "
        "run.json. Give them in the environment. For a URL with a query, download the file first."
    )


def changed(path: str) -> InputError:
    return InputError(
        f"{path} changed while the run was reading it. Run again once nothing is writing to it."
    )


@contextmanager
def staying_as(expected: File | None, stat: Callable[[str], File | None]) -> Iterator[None]:
    """Raise InputError if the file changes during the block.

    The check also runs when the block fails, since a rewritten file may be the cause.
    """

    def check() -> None:
        if expected and stat(expected.path) != expected:
            raise changed(expected.path)

    try:
        yield
    except Exception:
        check()
        raise
    check()
