"""De-duplication and `max_bytes`, the choices that must see the whole corpus.

Map tasks make an entry for each document, with its hash, place and size. Entries are shuffled by
ranges of their sample key, which is half of the hash. So all copies of a document meet in one
task, and the ranges, taken in turn, hold the documents in the order that `max_bytes` keeps them.

Lines are de-duplicated in the same way, with an entry for each long line.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.corpus import Shard
from isotok.corpus.batches import rows_by_label
from isotok.corpus.document_filter import (
    HOLDOUT_KEY,
    KEYS,
    SAMPLE_KEY,
    Filter,
    keys_between,
    keys_of,
)
from isotok.corpus.repeated_lines import LongLines
from isotok.dataset.mixture import GroupId
from isotok.dataset.scanning import Dataset, ShardReader
from isotok.engine import BlockRef, Yields
from isotok.engine.executor import TASK_MEMORY
from isotok.engine.shuffle import Division, Parts, map_partitions
from isotok.stopping import interruptible

_KEYS = (SAMPLE_KEY, HOLDOUT_KEY)
_SHARD, _POSITION, _SIZE, _COLUMNS = 2, 3, 4, 5
_WORKING_COPIES = 6  # How many copies of its entries a task may hold while it sorts them.

Entries = NDArray[np.uint64]
"""A row for each document: its two keys, its shard, its position in that, and its size.

In place of a size, a line has the sample key of its document.
"""

Filters = dict[int, Filter]
"""By the number of the shard."""


class NumberedShard(NamedTuple):
    number: int
    shard: Shard
    filter: Filter

    @property
    def size(self) -> int:
        return self.shard.size


MakeEntries = Callable[[ShardReader, NumberedShard], Iterator[tuple[str, Entries]]]
"""Reads a shard, and gives the group and the entries of each batch."""


@dataclass(frozen=True)
class EntryBlock:
    groups: dict[GroupId, Entries]

    @property
    def nbytes(self) -> int:
        return sum(entries.nbytes for entries in self.groups.values())

    def checksum(self) -> int:
        return sum(int(entries.sum()) for entries in self.groups.values())


class KeyRange(NamedTuple):
    """The entries whose sample keys are in [low, high), and the blocks that hold them."""

    low: int
    high: int
    blocks: list[BlockRef[EntryBlock]]


class Findings(NamedTuple):
    """What one range of keys holds."""

    duplicates: dict[int, NDArray[np.uint64]]
    """By shard, the positions of the copies to drop."""
    kept_bytes: Counter[int]
    """By source, what is left for `max_bytes` to choose from."""


def choose_filters(
    dataset: Dataset, shards: list[NumberedShard], caps: Mapping[int, int]
) -> Filters:
    """Mark the duplicates in each shard, and end each capped source's sample at its cap."""
    of_source = {entry.shard.source: entry.filter for entry in shards}
    ranges = list(_hash_into_ranges(dataset, shards, _document_entries, "Hashing"))
    executor, progress = dataset.executor, dataset.progress

    bitmaps: dict[int, bytearray] = defaultdict(bytearray)
    room = dict(caps)
    overflows = []
    with progress.stage("Choosing", len(ranges), "partitions") as advance:
        findings = executor.map(partial(_examine, of_source), ranges)
        for key_range, found in zip(ranges, findings, strict=True):
            for number, positions in found.duplicates.items():
                _set_bits(bitmaps[number], positions)
            for source in room.keys() & found.kept_bytes.keys():
                if found.kept_bytes[source] > room[source]:
                    overflows.append((key_range, source, room.pop(source)))
                else:
                    room[source] -= found.kept_bytes[source]
            advance(1)
        ends = executor.map(partial(_first_beyond, dict(of_source)), overflows)
        for (_, source, _), end in zip(overflows, ends, strict=True):
            of_source[source] = replace(of_source[source], sample=end)

    filters = {entry.number: of_source[entry.shard.source] for entry in shards}
    for number, bitmap in bitmaps.items():
        filters[number] = replace(filters[number], duplicates=bytes(bitmap))
    return filters


def mark_repeated_lines(dataset: Dataset, shards: list[NumberedShard]) -> Filters:
    """Mark all copies of each long line but one, among the documents that the filters keep."""
    ranges = list(_hash_into_ranges(dataset, shards, _line_entries, "Hashing lines"))
    bitmaps: dict[int, bytearray] = defaultdict(bytearray)
    with dataset.progress.stage("Choosing lines", len(ranges), "partitions") as advance:
        for copies in dataset.executor.map(_repeated_lines, ranges):
            for number, positions in copies.items():
                _set_bits(bitmaps[number], positions)
            advance(1)
    return {n: replace(chosen, lines=bytes(bitmaps.pop(n, b""))) for n, _, chosen in shards}


def _set_bits(bitmap: bytearray, positions: NDArray[np.uint64]) -> None:
    bitmap += bytes(max(0, int(positions.max()) // 8 + 1 - len(bitmap)))
    bits = (1 << positions % 8).astype(np.uint8)
    np.bitwise_or.at(np.frombuffer(bitmap, np.uint8), positions // 8, bits)


def _hash_into_ranges(
    dataset: Dataset, shards: list[NumberedShard], make: MakeEntries, stage: str
) -> Iterator[KeyRange]:
    """Read the shards, and give their entries in ranges that each fit in a task's memory."""
    executor, count = dataset.executor, map_partitions(dataset.executor)
    dataset = replace(dataset, shards=shards, size=sum(entry.size for entry in shards))
    scan = dataset.scan(partial(_hash_shards, make, Parts.all(count)), stage)
    room = _room(executor.task_memory)
    count = scan.shuffle.divide(count, _divide_blocks, room, executor, dataset.progress)
    bounds = _divide(0, KEYS, count)
    for partition in scan.shuffle.partitions():
        low, high = bounds[partition.number : partition.number + 2]
        for start, stop in pairwise(_divide(low, high, -(-partition.nbytes // room))):
            yield KeyRange(start, stop, partition.blocks)


def _room(task_memory: int) -> int:
    return max(task_memory // _WORKING_COPIES, 1 << 16)


def _divide_blocks(division: Division) -> Yields[EntryBlock, None]:
    held: dict[GroupId, list[Entries]] = defaultdict(list)
    for block in interruptible(division.blocks):
        for key, entries in block.load().groups.items():
            held[key].append(entries)
    yield from _partitioned(held, division.parts)


def _examine(filters: Mapping[int, Filter], key_range: KeyRange) -> Findings:
    """`filters` has the filter of each source."""
    duplicates, kept = _classify(filters, key_range)
    sizes = {source: entries[:, _SIZE].sum(dtype=np.object_) for source, entries in kept.items()}
    return Findings(_positions_by_shard(duplicates), Counter(sizes))


def _repeated_lines(key_range: KeyRange) -> dict[int, NDArray[np.uint64]]:
    entries, _, ranks = _load(key_range)
    return _positions_by_shard(entries[_copies(entries, ranks)]) if len(entries) else {}


def _positions_by_shard(entries: Entries) -> dict[int, NDArray[np.uint64]]:
    return {shard: entries[rows, _POSITION] for shard, rows in rows_by_label(entries[:, _SHARD])}


def _first_beyond(filters: Mapping[int, Filter], place: tuple[KeyRange, int, int]) -> int:
    """The sample key of the first document of a source that no longer fits in `room` bytes."""
    key_range, source, room = place
    entries = _classify(filters, key_range)[1][source]
    keys = entries[:, SAMPLE_KEY]
    order = np.argsort(keys)
    filled = np.cumsum(entries[order, _SIZE], dtype=np.object_)
    return int(keys[order[filled.searchsorted(room, "right")]])


def _hash_shards(
    make: MakeEntries, parts: Parts, reader: ShardReader, shards: Iterable[NumberedShard]
) -> Yields[EntryBlock, None]:
    held: dict[GroupId, list[Entries]] = defaultdict(list)
    held_bytes, room = 0, _room(TASK_MEMORY.get())
    for numbered in shards:
        position = 0
        for group, entries in make(reader, numbered):
            entries[:, _SHARD] = numbered.number
            entries[:, _POSITION] = np.arange(position, position + len(entries))
            held[numbered.shard.source, group].append(entries)
            position += len(entries)
            held_bytes += entries.nbytes
            if held_bytes > room:
                yield from _partitioned(held, parts)
                held_bytes = 0
    yield from _partitioned(held, parts)


def _document_entries(
    reader: ShardReader, numbered: NumberedShard
) -> Iterator[tuple[str, Entries]]:
    # Positions count all the shard's documents, so it is read with a filter that keeps all.
    for batch in reader.read(replace(numbered.shard, filter=Filter())):
        entries = np.empty((len(batch.documents), _COLUMNS), np.uint64)
        entries[:, : len(_KEYS)] = keys_of(batch.documents)
        if numbered.filter.duplicates is not None or batch.repeats is None:
            entries[:, _SIZE] = batch.documents.lengths
        else:
            entries[:, _SIZE] = np.minimum(batch.sizes(), KEYS - 1)
        yield batch.group, entries


def _line_entries(reader: ShardReader, numbered: NumberedShard) -> Iterator[tuple[str, Entries]]:
    for batch in reader.read(replace(numbered.shard, filter=replace(numbered.filter, lines=None))):
        lines = LongLines.of(batch.documents)
        entries = np.empty((len(lines), _COLUMNS), np.uint64)
        entries[:, : len(_KEYS)] = keys_between(batch.documents.content, lines.starts, lines.ends)
        entries[:, _SIZE] = keys_of(batch.documents)[lines.rows, SAMPLE_KEY]
        yield batch.group, entries


def _partitioned(held: dict[GroupId, list[Entries]], parts: Parts) -> Yields[EntryBlock, None]:
    """Empty `held` into a block for each partition that has entries."""
    blocks: dict[int, EntryBlock] = defaultdict(lambda: EntryBlock({}))
    numbers = range(parts.first + 1, parts.first + parts.number)
    starts = np.array([KEYS * number // parts.total for number in numbers], np.uint64)
    while held:
        key, pieces = held.popitem()
        entries = np.concatenate(pieces)
        partitions = starts.searchsorted(entries[:, SAMPLE_KEY], "right")
        for partition, rows in rows_by_label(partitions.astype(np.uint16)):
            blocks[parts.first + partition].groups[key] = entries.take(rows, axis=0)
    yield from blocks.items()


def _classify(
    filters: Mapping[int, Filter], key_range: KeyRange
) -> tuple[Entries, dict[int, Entries]]:
    """The duplicates, and by source the entries that are neither those nor filtered out."""
    entries, sources, ranks = _load(key_range)
    is_copy = np.zeros(len(entries), np.bool_)
    if len(entries) and any(chosen.duplicates is not None for chosen in filters.values()):
        is_copy = _copies(entries, ranks)
    kept = {}
    for source, rows in rows_by_label(sources):
        own = entries.take(rows[~is_copy[rows]], axis=0)
        kept[source] = own.compress(filters[source].keeps(own), axis=0)
    return entries.compress(is_copy, axis=0), kept


def _copies(entries: Entries, ranks: NDArray[np.int32]) -> NDArray[np.bool_]:
    """All but the first of each document's entries, by rank, then by size, then by place."""
    order = np.argsort(entries[:, SAMPLE_KEY])
    same_sample, same_holdout = (np.diff(entries[order, key]) == 0 for key in _KEYS)
    if (same_sample & ~same_holdout).any():  # Sorting by both is slow, and almost never needed.
        order = np.lexsort((entries[:, HOLDOUT_KEY], entries[:, SAMPLE_KEY]))
        same_sample, same_holdout = (np.diff(entries[order, key]) == 0 for key in _KEYS)
    starts = np.flatnonzero(np.append(True, ~(same_sample & same_holdout)))
    lengths = np.diff(starts, append=len(order))
    is_first = np.ones(len(order), np.bool_)
    # Any copy of a document would do, but checkpoints are named by the choice, so it is fixed.
    # A line stays in the document with the lowest key, so the order of reading cannot matter.
    for column in (ranks.astype(np.uint64), *(entries[:, n] for n in (_SIZE, _SHARD, _POSITION))):
        values = np.where(is_first, column[order], np.uint64(KEYS - 1))
        is_first = values == np.repeat(np.minimum.reduceat(values, starts), lengths)
    is_copy = np.empty(len(order), np.bool_)
    is_copy[order] = ~is_first
    return is_copy


def _load(key_range: KeyRange) -> tuple[Entries, NDArray[np.int32], NDArray[np.int32]]:
    """The entries, and for each the number of its source and the rank of its source and group."""
    found: dict[GroupId, list[Entries]] = defaultdict(list)
    for block in interruptible(key_range.blocks):
        for key, entries in block.load().groups.items():
            keys = entries[:, SAMPLE_KEY]
            found[key].append(
                entries.compress((keys >= key_range.low) & (keys < key_range.high), axis=0)
            )
    owners = sorted(found)
    lengths = [sum(map(len, found[key])) for key in owners]
    ranks = np.repeat(np.arange(len(owners), dtype=np.int32), lengths)
    numbers = np.array([source for source, _ in owners], np.int32)[ranks]
    entries = np.concatenate([part for key in owners for part in found[key]])
    return entries, numbers, ranks


def _divide(low: int, high: int, parts: int) -> list[int]:
    return [low + (high - low) * part // parts for part in range(parts + 1)]
