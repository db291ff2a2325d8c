"""Keeps the filters in `run.work_dir`, so that a rerun need not hash the corpus again."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace

from xxhash import xxh3_128_hexdigest

from isotok import storage
from isotok.dataset import work_files
from isotok.dataset.dedup.entries import Filters, NumberedShard
from isotok.dataset.work_files import work_dir_errors

_VERSION = 4  # Copies are saved by position, so raise this when a reader changes its order too.
_FOLDER = "choices-v1"


def saved_or_chosen(
    choose: Callable[[], Filters],
    shards: list[NumberedShard],
    caps: Mapping[int, int],
    work_dir: str | None,
) -> Filters:
    """The filters that an earlier run saved for these shards and caps, or else `choose()`."""
    identities = [(entry.number, entry.shard.source, entry.shard.identity) for entry in shards]
    if work_dir is None or any(identity is None for _, _, identity in identities):
        return choose()
    name = xxh3_128_hexdigest(json.dumps([_VERSION, identities, caps]).encode())
    path, label = storage.join(work_dir, _FOLDER, name), f"choices {_VERSION} {name}"
    with work_dir_errors(work_dir):
        saved = work_files.load(path, label)
    if saved is not None:
        given = {entry.number: entry.filter for entry in shards}
        return {
            n: replace(given[n], duplicates=_unpack(copies), sample=sample, lines=_unpack(lines))
            for n, copies, sample, lines in saved
        }
    filters = choose()
    rows = [(n, _pack(f.duplicates), f.sample, _pack(f.lines)) for n, f in filters.items()]
    with work_dir_errors(work_dir):
        work_files.save(path, label, rows)
    return filters


def _pack(bitmap: bytes | None) -> str | None:
    return None if bitmap is None else b64encode(zlib.compress(bitmap)).decode()


def _unpack(packed: str | None) -> bytes | None:
    return None if packed is None else zlib.decompress(b64decode(packed))
