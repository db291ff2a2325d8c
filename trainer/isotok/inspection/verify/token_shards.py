"""`isotok verify` on a set of token shards: its hashes, indexes and range of ids."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from isotok import storage
from isotok.common.machine import cores
from isotok.errors import InputError
from isotok.inspection.verify import Finding
from isotok.output_folder.manifest import MANIFEST
from isotok.output_folder.ownership import has_hash
from isotok.token_shards.formats import format_named
from isotok.token_shards.record import read_json
from isotok.token_shards.stored import ListedFile, ListedShard, ShardSet

T = TypeVar("T")
R = TypeVar("R")

_MOST_NAMED = 10
_REMEDY = "To write a file again, delete it and repeat the `isotok tokenize` command."


def verify_set(folder: str, tokenizer_path: str | None) -> Iterator[Finding]:
    """Yield the result of each check as soon as it is known."""
    shards = ShardSet.open(folder)
    listed = shards.manifest
    if tokenizer_path or not listed.tokenizer.files:
        shards.tokenizer(tokenizer_path)  # A wrong or missing argument is no fault of the set.
    files = [*listed.tokenizer.files, *(file for shard in listed.shards for file in shard.files)]
    faults = list(filter(None, _in_parallel(partial(_hash_fault, folder), files)))
    yield _result("hashes", faults, f"{len(files):,} files match the manifest")

    found = _in_parallel(partial(_examine, shards), listed.shards)
    documents = sum(shard.documents for shard in listed.shards)
    faults = [fault for fault, _ in found if fault]
    yield _result("indexes", faults, f"{documents:,} documents in {len(found):,} shards")
    size = listed.tokenizer.vocab_size
    faults = [
        f"{shard.prefix} holds the id {id:,}, and the tokenizer has {size:,}"
        for shard, (_, id) in zip(listed.shards, found, strict=True)
        if id is not None
    ]
    yield _result("ids", faults, f"every id that was read is under {size:,}")
    if listed.version > 1:
        yield from _check_set_metadata(folder, listed.shard_format)


def _check_set_metadata(folder: str, format: str) -> Iterator[Finding]:
    """Files such as blend.json have no hash in the manifest, since they hold the set's path."""
    place = folder.rstrip("/") if storage.is_remote(folder) else os.path.abspath(folder)
    manifest = read_json(storage.join(folder, MANIFEST))
    for name, content in format_named(format).set_metadata(place, manifest).items():
        if not storage.stat(path := storage.join(folder, name)):
            yield _result(name, [f"{name} is missing"], "")
        elif storage.read_bytes(path) != content:  # The set may be a copy, or be mounted elsewhere.
            yield Finding(name, "skipped", f"it does not blend {place} as the manifest does")


def _hash_fault(folder: str, listed: ListedFile) -> str | None:
    found = storage.stat(storage.join(folder, listed.path))
    if found is None or found.is_folder:
        return f"{listed.path} is missing"
    return None if has_hash(listed.sha256)(found) else f"{listed.path} has changed"


def _examine(shards: ShardSet, shard: ListedShard) -> tuple[str | None, int | None]:
    """What is wrong with a shard's index, and an id in it that the tokenizer lacks."""
    listed = shards.manifest
    documents = tokens = 0
    stray, is_separated = None, True
    try:
        for ids, ends in shards.read(shard):
            for id in (int(ids.min()), int(ids.max())) if len(ids) else ():
                stray = stray if 0 <= id < listed.tokenizer.vocab_size else id
            if listed.ids_after and listed.shard_format != "llmc":
                is_separated &= bool((ids[ends[ends > 0] - 1] == listed.ids_after[-1]).all())
            documents, tokens = documents + len(ends), tokens + len(ids)
    except FileNotFoundError:
        return f"{shard.prefix} lacks a file", stray
    except InputError as error:
        return str(error), stray
    if listed.shard_format == "llmc":  # It has no index, and text may be allowed a separator.
        documents = min(documents, shard.documents)
    if (documents, tokens) != (shard.documents, shard.tokens):
        sizes = f"{tokens:,} tokens in {documents:,} documents"
        return f"{shard.prefix} holds {sizes}, which is not what the manifest says", stray
    return None if is_separated else f"A document of {shard.prefix} lacks the end token", stray


def _in_parallel(check: Callable[[T], R], items: Sequence[T]) -> list[R]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(check, items))


def _result(name: str, faults: list[str], success: str) -> Finding:
    if not faults:
        return Finding(name, "ok", success)
    more = [f"and {len(faults) - _MOST_NAMED:,} more"] if len(faults) > _MOST_NAMED else []
    return Finding(name, "failed", "\n".join([*faults[:_MOST_NAMED], *more, _REMEDY]))
