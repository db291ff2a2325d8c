"""`run.holdout_file`: the documents that `holdout` set aside, as JSON Lines.

Every line is a document, so the hash that shows the file to be unedited is in a hidden file.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from isotok import storage
from isotok.config import Config
from isotok.corpus import Batch
from isotok.output_folder.ownership import has_hash, require_replaceable, start_of

_START = b'{"held_out": true'


def lines_of(group: str, batch: Batch) -> Iterator[bytes]:
    for row, document in enumerate(batch.documents):
        record: dict[str, object] = {"held_out": True, "group": group, "text": document.decode()}
        if batch.repeats is not None:
            record["count"] = int(batch.repeats[row])
        # A group may be named by a path, which need not be Unicode.
        yield json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


@contextmanager
def writing(path: str | None) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that appends lines to the file, if there is a path."""
    if path is None:
        yield lambda lines: None
        return
    digest = hashlib.sha256()
    with storage.open_output(path) as stream:

        def write(lines: bytes) -> None:
            digest.update(lines)
            stream.write(lines)

        yield write
    storage.write_bytes(_hash_path(path), digest.hexdigest().encode())


def check_holdout_file(config: Config) -> None:
    """Refuse a bad `run.holdout_file`. Only an earlier run's unedited file may be replaced."""
    if (path := config.run.holdout_file) is None:
        return
    key = ("run", "holdout_file")
    if not config.holdout:
        raise config.error(key, "There is nothing to write without `holdout`. Set it, say to 0.01.")
    if not path.endswith(".jsonl"):
        raise config.error(key, "The file is JSON Lines, so its name must end in .jsonl.")
    require_replaceable(path, _is_held_out, "holds other data than run.holdout_file writes")
    require_replaceable(_hash_path(path), lambda file: bool(_hash_in(file)), "is not a hash")
    require_replaceable(path, _is_unedited, "may have changed since isotok wrote it")


def _is_held_out(file: storage.File) -> bool:
    return start_of(file, len(_START)) in (_START, b"")


def _is_unedited(file: storage.File) -> bool:
    recorded = storage.stat(_hash_path(file.path))
    return not file.size or bool(recorded and has_hash(_hash_in(recorded))(file))


def _hash_path(path: str) -> str:
    folder, name = os.path.split(path)
    return storage.join(folder, f".{name}.sha256")


def _hash_in(file: storage.File) -> str:
    start = start_of(file, 65)
    return start.decode() if re.fullmatch(rb"[0-9a-f]{64}", start) else ""
