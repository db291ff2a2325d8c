"""The files in `run.work_dir` that let a run resume: checksummed JSON, written atomically.

The first line holds a label and the hash of the rest. The label names the kind of file, its
version and what it was made from. A work folder is a cache, so a file whose first line does not
match is treated as missing, whether it is damaged, misplaced or from another release.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xxhash import xxh3_128_hexdigest

from isotok import storage
from isotok.errors import IsotokError


def save(path: str, label: str, value: object) -> None:
    body = json.dumps(value, separators=(",", ":")).encode()
    storage.write_bytes(path, _first_line(label, body) + b"\n" + body)


def load(path: str, label: str) -> Any:
    """The value that was saved under this label, or None if there is no such file intact."""
    try:
        first_line, _, body = storage.read_bytes(path).partition(b"\n")
    except FileNotFoundError:
        return None
    return json.loads(body) if first_line == _first_line(label, body) else None


@contextmanager
def work_dir_errors(folder: str) -> Iterator[None]:
    """Turn an OSError into an error that names the work folder and the remedy."""
    try:
        yield
    except OSError as error:
        raise IsotokError(
            f"Cannot use the work directory {folder}: {error.strerror or error}. Free some space "
            "or change run.work_dir, then run again; finished counts are kept."
        ) from None


def _first_line(label: str, body: bytes) -> bytes:
    return f"isotok-{label} {xxh3_128_hexdigest(body)}".encode()
