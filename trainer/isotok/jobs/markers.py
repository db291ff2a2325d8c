"""The marker file by which a job learns whether the cluster's head shares a local output folder.

The client writes the marker, and the head looks for it. Comparing paths and inode numbers would not
do, since machines that were cloned from one image have the same ones.
"""

import os
from contextlib import suppress
from pathlib import Path

from isotok import storage


def place(output: str | None, job_id: str) -> None:
    """Write the marker in `output`, or else in the nearest folder above it that exists."""
    with suppress(OSError):  # With no marker, the head takes the folder for one that is not shared.
        if path := next((each for each in _paths(output, job_id) if each.parent.is_dir()), None):
            path.touch()


def remove(output: str | None, job_id: str) -> bool:
    """Remove the marker, and say whether this machine saw it."""
    found = [path for path in _paths(output, job_id) if os.path.exists(path)]
    for path in found:
        with suppress(OSError):
            path.unlink()
    return bool(found)


def _paths(output: str | None, job_id: str) -> list[Path]:
    if not output or storage.is_remote(output):
        return []
    return [folder / f".{job_id}.marker" for folder in (Path(output), *Path(output).parents)]
