"""`run.holdout_file`: the documents that `holdout` set aside, as JSON Lines."""

import json
from collections.abc import Iterator

from isotok import storage
from isotok.config import Config
from isotok.corpus import Batch
from isotok.output_folder.ownership import require_replaceable, start_of

_START = b'{"held_out": true'


def lines_of(group: str, batch: Batch) -> Iterator[bytes]:
    for row, document in enumerate(batch.documents):
        record: dict[str, object] = {"held_out": True, "group": group, "text": document.decode()}
        if batch.repeats is not None:
            record["count"] = int(batch.repeats[row])
        # A group may be named by a path, which need not be Unicode.
        yield json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def check_holdout_file(config: Config) -> None:
    """Refuse a bad `run.holdout_file`. Only a file that an earlier run wrote may be replaced."""
    if (path := config.run.holdout_file) is None:
        return
    key = ("run", "holdout_file")
    if not config.holdout:
        raise config.error(key, "There is nothing to write without `holdout`. Set it, say to 0.01.")
    if not path.endswith(".jsonl"):
        raise config.error(key, "The file is JSON Lines, so its name must end in .jsonl.")
    require_replaceable(path, _is_held_out, "holds other data than run.holdout_file writes")


def _is_held_out(file: storage.File) -> bool:
    return start_of(file, len(_START)) in (_START, b"")
