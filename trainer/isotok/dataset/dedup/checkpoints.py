"""Keeps the filters in `run.work_dir`, so that a rerun need not hash the corpus again."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress

from xxhash import xxh3_128_hexdigest

from isotok import storage
from isotok.corpus.document_filter import Filter
from isotok.dataset.dedup.entries import Filters, NumberedShard
from isotok.dataset.shared_paths import work_dir_errors

_ORDER = 2  # Duplicates are saved by position. Raise this when a reader changes its order.
_FOLDER = "choices-v1"


def saved_or_chosen(
    choose: Callable[[], Filters],
    shards: list[NumberedShard],
    caps: Mapping[int, int],
    work_dir: str | None,
) -> Filters:
    """What an earlier run chose for exactly these shards and caps, or else what `choose` gives."""
    identities = [(entry.number, entry.shard.source, entry.shard.identity) for entry in shards]
    if work_dir is None or any(identity is None for _, _, identity in identities):
        return choose()
    name = xxh3_128_hexdigest(json.dumps([_ORDER, identities, caps]).encode())
    path = storage.join(work_dir, _FOLDER, name)
    if (filters := _load(path)) is None:
        _save(path, filters := choose())
    return filters


def _save(path: str, filters: Filters) -> None:
    rows = [
        [
            number,
            f.duplicates is not None,
            b64encode(f.duplicates or b"").decode(),
            f.holdout,
            f.sample,
            *([] if f.lines is None else [b64encode(f.lines).decode()]),
        ]
        for number, f in filters.items()
    ]
    with work_dir_errors(path):
        storage.write_bytes(path, zlib.compress(json.dumps([path[-32:], rows]).encode()))


def _load(path: str) -> Filters | None:
    """None if the file is missing, fails zlib's checksum, or was made under another name."""
    with work_dir_errors(path), suppress(FileNotFoundError, zlib.error):
        name, rows = json.loads(zlib.decompress(storage.read_bytes(path)))
        if name == path[-32:]:
            return {
                number: Filter(
                    b64decode(bitmap) if once else None,
                    holdout,
                    sample=sample,
                    lines=b64decode(lines[0]) if lines else None,
                )
                for number, once, bitmap, holdout, sample, *lines in rows
            }
    return None
