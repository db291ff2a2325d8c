"""The hash, place and size of every document, for choices that must see the whole corpus.

Entries are shuffled by ranges of their sample key. So all copies of a document meet in one task,
and the ranges, taken in turn, hold the documents in the order in which `max_bytes` keeps them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.corpus import Batch, ReadReport, Shard, read
from isotok.corpus.batches import rows_by_label
from isotok.corpus.document_filter import HOLDOUT_KEY, KEYS, SAMPLE_KEY, Filter, keys_of
from isotok.engine import Executor
from isotok.engine.blocks import Bundle, Key, Parcel
from isotok.engine.executor import Production
from isotok.progress import Advance
from isotok.stopping import interruptible
from isotok.strings import Strings
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.text import Pipeline

_KEYS = (SAMPLE_KEY, HOLDOUT_KEY)
_SHARD, _POSITION, _SIZE, _COLUMNS = 2, 3, 4, 5
_FEWEST_PARTITIONS, _MOST_PARTITIONS = 16, 1024
_WORKING_COPIES = 6  # Of its entries, that a task may hold while it sorts them.

Entries = NDArray[np.uint64]
"""A row for each document: its two keys, its shard, its position in that, and its size."""


class NumberedShard(NamedTuple):
    number: int
    shard: Shard
    filter: Filter

    @property
    def size(self) -> int:
        return self.shard.size


@dataclass(frozen=True)
class Stretch:
    """The entries whose sample keys are in [low, high), and the parcels that hold them."""

    low: int
    high: int
    parcels: list[Parcel]


@dataclass(frozen=True)
class Verdict:
    """What one stretch holds."""

    duplicates: dict[int, NDArray[np.uint64]]
    """By shard, the positions of the copies to drop."""
    kept_bytes: Counter[int]
    """By source, what is left for `max_bytes` to choose from."""


def enter(
    shards: list[NumberedShard], pipeline: Pipeline, executor: Executor, advance: Advance
) -> list[Stretch]:
    """Read the shards, and give their entries in stretches that each fit in a task's memory."""
    total = sum(shard.size for shard in shards)
    room = max(executor.task_memory // _WORKING_COPIES, 1 << 16)
    partitions = min(max(_FEWEST_PARTITIONS, executor.workers, total // room), _MOST_PARTITIONS)
    bounds = _divide(0, KEYS, partitions)
    task = partial(_enter_shards, pipeline, bounds, room)
    made = [p for _, parcels in executor.deal(task, shards, total, advance) for p in parcels]
    stretches = []
    for partition, (low, high) in enumerate(pairwise(bounds)):
        parcels = [parcel for parcel in made[partition::partitions] if parcel.extent.words]
        size = sum(parcel.extent.nbytes for parcel in parcels)
        finer = pairwise(_divide(low, high, -(-size // room))) if size else ()
        stretches += [Stretch(*keys, parcels) for keys in finer]
    return stretches


def judge(filters: Mapping[int, Filter], stretch: Stretch) -> Verdict:
    """`filters` has each source's."""
    duplicates, kept = _sift(filters, stretch)
    by_shard = rows_by_label(duplicates[:, _SHARD])
    copies = {shard: duplicates[rows, _POSITION] for shard, rows in by_shard}
    sizes = {source: entries[:, _SIZE].sum(dtype=np.object_) for source, entries in kept.items()}
    return Verdict(copies, Counter(sizes))


def first_beyond(filters: Mapping[int, Filter], place: tuple[Stretch, int, int]) -> int:
    """In a stretch, the sample key of the first of a source's documents to overflow some room."""
    stretch, source, room = place
    entries = _sift(filters, stretch)[1][source]
    keys = entries[:, SAMPLE_KEY]
    order = np.argsort(keys)
    filled = np.cumsum(entries[order, _SIZE], dtype=np.object_)
    return int(keys[order[filled.searchsorted(room, "right")]])


def _enter_shards(
    pipeline: Pipeline, bounds: list[int], room: int, shards: Iterable[NumberedShard]
) -> Production[None]:
    held: dict[Key, list[Entries]] = defaultdict(list)
    held_bytes = 0
    for number, shard, chosen in shards:
        # Positions are those of all the shard's documents. Other options choose among them later.
        whole = replace(shard, filter=Filter())
        position = 0
        for batch in interruptible(read(whole, pipeline, ReadReport())):
            entries = _entries(batch, number, position, chosen.duplicates is not None)
            held[shard.source, batch.group].append(entries)
            position += len(entries)
            held_bytes += entries.nbytes
            if held_bytes > room:
                yield from _bundles(held, bounds)
                held_bytes = 0
        yield shard.size
    yield from _bundles(held, bounds)


def _entries(batch: Batch, shard: int, position: int, once: bool) -> Entries:
    entries = np.empty((len(batch.documents), _COLUMNS), np.uint64)
    entries[:, : len(_KEYS)] = keys_of(batch.documents)
    entries[:, _SHARD] = shard
    entries[:, _POSITION] = np.arange(position, position + len(entries))
    if once or batch.repeats is None:
        entries[:, _SIZE] = batch.documents.lengths
    else:
        entries[:, _SIZE] = np.minimum(batch.sizes(), KEYS - 1)
    return entries


def _bundles(held: dict[Key, list[Entries]], bounds: list[int]) -> Iterator[Bundle]:
    """One bundle for each partition. Executors carry word tables, so an entry goes as a word."""
    bundles: list[Bundle] = [{} for _ in bounds[1:]]
    starts = np.array(bounds[1:-1], np.uint64)
    while held:
        key, parts = held.popitem()
        entries = np.concatenate(parts)
        partitions = starts.searchsorted(entries[:, SAMPLE_KEY], "right")
        for partition, rows in rows_by_label(partitions.astype(np.uint16)):
            part = entries.take(rows, axis=0)
            words = Strings(np.arange(len(part) + 1) * 8 * _COLUMNS, part.view(np.uint8).ravel())
            bundles[partition][key] = WordTable(words, np.ones(len(part), np.uint64))
    yield from bundles


def _sift(filters: Mapping[int, Filter], stretch: Stretch) -> tuple[Entries, dict[int, Entries]]:
    """The duplicates, and by source the entries that are neither those nor filtered out."""
    entries, sources, ranks = _load(stretch)
    is_copy = np.zeros(len(entries), np.bool_)
    if len(entries) and any(chosen.duplicates is not None for chosen in filters.values()):
        is_copy = _copies(entries, ranks)
    kept = {}
    for source, rows in rows_by_label(sources):
        own = entries.take(rows[~is_copy[rows]], axis=0)
        kept[source] = own.compress(filters[source].keeps(own), axis=0)
    return entries.compress(is_copy, axis=0), kept


def _copies(entries: Entries, ranks: NDArray[np.int32]) -> NDArray[np.bool_]:
    """All but the first of each document's entries, by rank and then by place."""
    order = np.argsort(entries[:, SAMPLE_KEY])
    same_sample, same_holdout = (np.diff(entries[order, key]) == 0 for key in _KEYS)
    if (same_sample & ~same_holdout).any():  # Sorting by both is slow, and almost never needed.
        order = np.lexsort((entries[:, HOLDOUT_KEY], entries[:, SAMPLE_KEY]))
        same_sample, same_holdout = (np.diff(entries[order, key]) == 0 for key in _KEYS)
    starts = np.flatnonzero(np.append(True, ~(same_sample & same_holdout)))
    lengths = np.diff(starts, append=len(order))
    is_first = np.ones(len(order), np.bool_)
    # Which copy stays within a group changes no count, but saved counts are found by it.
    for column in (ranks.astype(np.uint64), entries[:, _SHARD], entries[:, _POSITION]):
        values = np.where(is_first, column[order], np.uint64(KEYS - 1))
        is_first = values == np.repeat(np.minimum.reduceat(values, starts), lengths)
    is_copy = np.empty(len(order), np.bool_)
    is_copy[order] = ~is_first
    return is_copy


def _load(stretch: Stretch) -> tuple[Entries, NDArray[np.int32], NDArray[np.int32]]:
    """The entries, and for each the number of its source and the rank of its source and group."""
    found: dict[Key, list[Entries]] = defaultdict(list)
    for parcel in interruptible(stretch.parcels):
        for key, table in parcel.load().items():
            entries = table.words.content.view(np.uint64).reshape(-1, _COLUMNS)
            keys = entries[:, SAMPLE_KEY]
            found[key].append(
                entries.compress((keys >= stretch.low) & (keys < stretch.high), axis=0)
            )
    owners = sorted(found)
    lengths = [sum(map(len, found[key])) for key in owners]
    ranks = np.repeat(np.arange(len(owners), dtype=np.int32), lengths)
    numbers = np.array([source for source, _ in owners], np.int32)[ranks]
    entries = np.concatenate([part for key in owners for part in found[key]])
    return entries, numbers, ranks


def _divide(low: int, high: int, parts: int) -> list[int]:
    return [low + (high - low) * part // parts for part in range(parts + 1)]
