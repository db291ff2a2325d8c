"""Moves staged shards into a set. Only the files that the set's record lists are ever deleted.

The record changes before the files do, and the manifest is the first to go and the last to come.
So after a kill the set has no manifest, and the next run knows every file.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from isotok import storage
from isotok.dataset.shared_paths import SHARING_ADVICE
from isotok.engine import Executor
from isotok.errors import ConfigError
from isotok.output_folder.manifest import MANIFEST, sha256
from isotok.output_folder.ownership import has_hash, require_own
from isotok.token_shards.receipts import STAGING
from isotok.token_shards.record import Record

_LEFTOVER = re.compile(r"\.[0-9a-f]{16}\.partial")
# What runs put in the staging folder: sources by their identity, probes, and saved copies.
# Release 0.2.0 kept its receipts there by split.
_STAGED = re.compile(r"(\.probe-)?[0-9a-f]{16,32}|choices-v\d+|train|validation")


def check_shared(output: str, executor: Executor) -> None:
    storage.write_bytes(probe := storage.join(output, STAGING, os.urandom(8).hex()), b"")
    seen = executor.on_other_nodes(partial(storage.stat, probe))
    storage.delete(probe)
    for node, found in seen.items():
        if not found:
            raise ConfigError(f"Node {node} does not share the output {output}. {SHARING_ADVICE}")


def require_replaceable(output: str, record: Record, paths: Iterable[str]) -> None:
    """Raise ConfigError unless each path is free, or holds a file of the set's own."""
    listed, discarded = record.paths, set(record.discarded)

    def check(path: str) -> None:
        if path in record.small_files and path not in discarded:
            require_own(output, path, has_hash(record.small_files[path]), "has been edited")
        else:
            require_own(output, path, lambda file: path in listed, "is not a file of this set")

    _each(output, check, paths)


def publish(
    output: str, old: Record, new: Record, moves: Mapping[str, str], small: Mapping[str, bytes]
) -> None:
    """Turn the set of `old` into that of `new`.

    `moves` has the staged path of each new file of a shard, and `small` the content of all others.
    """
    place = partial(storage.join, output)
    new = replace(new, small_files={path: sha256(content) for path, content in small.items()})
    found = storage.list_files(output, lambda folder: not os.path.islink(folder))
    present = {file.path.removeprefix(output).lstrip("/") for file in found}
    intact = present - set(old.discarded)
    same = {p for p in intact & small.keys() if old.small_files.get(p) == new.small_files[p]}
    changed = {*moves, *(small.keys() - same), *(old.paths - new.paths)}
    changed |= {MANIFEST} if changed else set()
    require_replaceable(output, old, changed)

    if discarded := sorted(changed & present):
        replace(new, discarded=discarded).save(output)
        storage.delete(place(MANIFEST))
        _each(output, lambda path: storage.delete(place(path)), discarded)
    _tidy(output, changed)
    new.save(output)
    _each(output, lambda path: storage.move(place(moves[path]), place(path)), moves)
    for paths in (changed & small.keys() - {MANIFEST}, changed & {MANIFEST}):
        _each(output, lambda path: storage.write_bytes(place(path), small[path]), paths)

    _clear_staging(output, present)
    for path in present:
        if _LEFTOVER.fullmatch(os.path.basename(path)):  # A killed run had half written it.
            storage.delete(place(path))


def _clear_staging(output: str, present: set[str]) -> None:
    """Delete what runs have staged. The staging folder goes too, unless it has a user's file."""
    names = {path.split("/")[1] for path in present if path.startswith(f"{STAGING}/")}
    own = {name for name in names if _STAGED.fullmatch(name) or _LEFTOVER.fullmatch(name)}
    for path in [STAGING] if own == names else [f"{STAGING}/{name}" for name in own]:
        storage.delete(storage.join(output, path))


def _tidy(output: str, changed: set[str]) -> None:
    """On a disk, set aside Megatron's caches of shards that are gone, and remove empty folders.

    Megatron finds a cache by the shard's path alone, so it would use it for the next shard there.
    """
    for path in () if storage.is_remote(output) else changed:
        cache = os.path.join(output, path.removesuffix(".idx"), "cache")
        if path.endswith(".idx") and os.path.isdir(cache):
            os.rename(cache, f"{cache}.stale-{os.urandom(4).hex()}")
        while path := os.path.dirname(path):
            try:
                os.rmdir(os.path.join(output, path))
            except OSError:
                break


def _each(output: str, action: Callable[[str], object], paths: Iterable[str]) -> None:
    """Call `action` on paths within the output. In a bucket, the calls run in parallel."""
    files = {storage.File(storage.join(output, path), 0, ""): path for path in sorted(paths)}
    list(storage.for_each(lambda file: action(files[file]), list(files)))
