"""What is known of a stored file."""

from dataclasses import dataclass

from isotok.errors import InputError


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int
    version: str
    """Differs once the file has been written again."""
    is_folder: bool = False


def changed(path: str) -> InputError:
    return InputError(
        f"{path} changed while the run was reading it. Run again once nothing is writing to it."
    )
