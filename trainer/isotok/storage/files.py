"""What is known of a stored file."""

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
