"""What is known of a stored file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from isotok.errors import ConfigError, InputError


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int
    version: str
    """Differs once the file has been written again."""
    is_folder: bool = False


def refuse_credentials(url: str) -> None:
    scheme, _, key = url.partition("://")
    if {"@", ":"} & set(key.partition("/")[0]):
        raise ConfigError(
            f"Keep credentials out of {scheme}:// paths, which are written to logs and run.json. "
            "Give them in the environment."
        )


def changed(path: str) -> InputError:
    return InputError(
        f"{path} changed while the run was reading it. Run again once nothing is writing to it."
    )


@contextmanager
def staying_as(expected: File | None, stat: Callable[[str], File | None]) -> Iterator[None]:
    """Raises if the file changed during the body. It checks after an error too, to explain it."""

    def check() -> None:
        if expected and stat(expected.path) != expected:
            raise changed(expected.path)

    try:
        yield
    except Exception:
        check()
        raise
    check()
