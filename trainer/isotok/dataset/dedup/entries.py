"""Brings the copies of each document or line together, in one task.

Map tasks make an entry for each document or line, with its hash, place and size. Entries are
shuffled by their sample key, which is half of the hash, so all copies meet in one task. The ranges
of keys, taken in turn, hold the documents in the order in which `max_bytes` keeps them.

No range can divide the copies of one key, so a map task settles a frequent key among its own
entries, and passes on one entry for it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen_value
from isotok.corpus import Shard
from isotok.corpus.batches import rows_by_label
from isotok.corpus.document_filter import HOLDOUT_KEY, KEYS, SAMPLE_KEY, Filter
from isotok.dataset.key_shuffle import KeyRange, KeyShuffle, partition_by_key
from isotok.dataset.mixture import GroupId
from isotok.dataset.scanning import Dataset, ShardReader
from isotok.engine import Yields
from isotok.engine.shuffle import Parts, map_partitions

_KEYS = (SAMPLE_KEY, HOLDOUT_KEY)
_SHARD, _POSITION, SIZE, _COLUMNS = 2, 3, 4, 5
_SETTLED_AT_ONCE = 2**16
_MANY_COPIES = 8
_BATCH_OVERHEAD = 4  # The Python objects of a batch take as much memory as this many entries.

Entries = NDArray[np.uint64]
"""A row for each document: its two keys, its shard, its position in the shard, and its size.

In place of a size, a line has the sample key of its document.
"""

Filters = dict[int, Filter]
"""The filter of each shard, by the shard's number."""

Bitmaps = dict[int, bytearray]
"""A bit for each position of a shard, by the shard's number. It is set for a copy to drop."""


class NumberedShard(NamedTuple):
    number: int
    shard: Shard
    filter: Filter

    @property
    def size(self) -> int:
        return self.shard.size


MakeEntries = Callable[[ShardReader, NumberedShard], Iterator[tuple[str, Entries]]]
"""Reads a shard, and gives the group and the entries of each batch."""


@frozen_value
class EntryRows:
    """Entries as rows to shuffle by their sample key."""

    entries: Entries

    @property
    def keys(self) -> NDArray[np.uint64]:
        return self.entries[:, SAMPLE_KEY]

    @property
    def nbytes(self) -> int:
        return self.entries.nbytes

    def take(self, rows: NDArray[np.int64]) -> Self:
        return type(self)(self.entries.take(rows, axis=0))

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        return cls(np.concatenate([batch.entries for batch in batches]))


EntryRange = KeyRange[GroupId, EntryRows]


def new_entries(keys: NDArray[np.uint64], sizes: NDArray[np.generic]) -> Entries:
    """Entries with these keys and sizes. `hash_into_ranges` fills in shard and position."""
    entries = np.empty((len(keys), _COLUMNS), np.uint64)
    entries[:, : len(_KEYS)], entries[:, SIZE] = keys, sizes
    return entries


def hash_into_ranges(
    dataset: Dataset, shards: list[NumberedShard], make: MakeEntries, stage: str
) -> tuple[list[EntryRange], Bitmaps]:
    """Read the shards, and give their entries in ranges that each fit in a task's memory.

    The bitmaps mark the copies that the map tasks have dropped already.
    """
    executor, count = dataset.executor, map_partitions(dataset.executor)
    size = sum(entry.size for entry in shards)
    bitmaps: Bitmaps = {}
    task = partial(_hash_shards, make, Parts.all(count))
    scan = dataset.scan_items(shards, size, task, stage, bitmaps.update)
    shuffle = KeyShuffle[GroupId, EntryRows](scan.shuffle, count, executor, dataset.progress)
    return list(shuffle.ranges()), bitmaps


def load_entries(entry_range: EntryRange) -> tuple[Entries, NDArray[np.int32], NDArray[np.int32]]:
    """The entries of a range, each entry's source, and the rank of its (source, group) pair."""
    found = entry_range.load()
    owners = sorted(found)
    lengths = [len(found[key].entries) for key in owners]
    ranks = np.repeat(np.arange(len(owners), dtype=np.int32), lengths)
    numbers = np.array([source for source, _ in owners], np.int32)[ranks]
    entries = np.concatenate([found[key].entries for key in owners])
    return entries, numbers, ranks


def find_copies(entries: Entries, ranks: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Mark the copies to drop. The copy that stays is the first by rank, size and place."""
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
    for column in (ranks.astype(np.uint64), *(entries[:, n] for n in (SIZE, _SHARD, _POSITION))):
        values = np.where(is_first, column[order], np.uint64(KEYS - 1))
        is_first = values == np.repeat(np.minimum.reduceat(values, starts), lengths)
    is_copy = np.empty(len(order), np.bool_)
    is_copy[order] = ~is_first
    return is_copy


def positions_by_shard(entries: Entries) -> dict[int, NDArray[np.uint64]]:
    return {shard: entries[rows, _POSITION] for shard, rows in rows_by_label(entries[:, _SHARD])}


def set_bits(bitmaps: Bitmaps, by_shard: dict[int, NDArray[np.uint64]]) -> None:
    """Set the bit of each position in its shard's bitmap, which grows to hold the bit."""
    for shard, positions in by_shard.items():
        bitmap = bitmaps.setdefault(shard, bytearray())
        bitmap += bytes(max(0, int(positions.max()) // 8 + 1 - len(bitmap)))
        bits = (1 << positions % 8).astype(np.uint8)
        np.bitwise_or.at(np.frombuffer(bitmap, np.uint8), positions // 8, bits)


def _hash_shards(
    make: MakeEntries, parts: Parts, reader: ShardReader, shards: Iterable[NumberedShard]
) -> Yields[Any, Bitmaps]:
    bitmaps: Bitmaps = {}

    def settled() -> Iterator[tuple[GroupId, EntryRows]]:
        for source, of_source in groupby(shards, lambda numbered: numbered.shard.source):
            first = next(of_source)
            drops = first.filter.duplicates is not None or first.filter.lines is not None
            for groups in _gathered(make, reader, chain([first], of_source)):
                for group, entries in _settle(groups, bitmaps if drops else None):
                    yield (source, group), EntryRows(entries)

    yield from partition_by_key(settled(), parts)
    return bitmaps


def _gathered(
    make: MakeEntries, reader: ShardReader, shards: Iterable[NumberedShard]
) -> Iterator[dict[str, list[Entries]]]:
    """The shards' entries by group, about `_SETTLED_AT_ONCE` at a time."""
    groups: dict[str, list[Entries]] = defaultdict(list)
    held = 0
    for numbered in shards:
        position = 0
        for group, entries in make(reader, numbered):
            entries[:, _SHARD] = numbered.number
            entries[:, _POSITION] = np.arange(position, position + len(entries))
            position += len(entries)
            groups[group].append(entries)
            if (held := held + len(entries) + _BATCH_OVERHEAD) >= _SETTLED_AT_ONCE:
                yield groups
                groups, held = defaultdict(list), 0
    if groups:
        yield groups


def _settle(
    groups: dict[str, list[Entries]], bitmaps: Bitmaps | None
) -> Iterator[tuple[str, Entries]]:
    """The entries of one source by group, with only one entry left of each frequent key.

    The other entries are marked in `bitmaps`. Without bitmaps, copies stay in the corpus, so the
    entry that is left takes their sizes.
    """
    names = sorted(groups)
    entries = np.concatenate([batch for name in names for batch in groups[name]])
    lengths = [sum(map(len, groups[name])) for name in names]
    ranks = np.repeat(np.arange(len(names), dtype=np.int32), lengths)
    ordered = np.sort(keys := entries[:, SAMPLE_KEY])
    later = ordered[_MANY_COPIES - 1 :]
    if len(frequent := np.unique(later[later == ordered[: len(later)]])):
        places = frequent.searchsorted(keys).clip(max=len(frequent) - 1)
        rows = np.flatnonzero(frequent[places] == keys)
        copies = rows[find_copies(entries[rows], ranks[rows])]
        if bitmaps is None:
            _add_sizes(entries, rows, copies)
        else:
            set_bits(bitmaps, positions_by_shard(entries[copies]))
        entries, ranks = np.delete(entries, copies, axis=0), np.delete(ranks, copies)
    for rank, own in rows_by_label(ranks):
        yield names[rank], entries.take(own, axis=0)


def _add_sizes(entries: Entries, rows: NDArray[np.int64], copies: NDArray[np.int64]) -> None:
    """Give each of `rows` that is no copy the total size of the rows with the same two keys."""
    order = rows[np.lexsort((entries[rows, HOLDOUT_KEY], entries[rows, SAMPLE_KEY]))]
    is_new = np.diff(entries[order, : len(_KEYS)], axis=0).any(axis=1)
    starts = np.flatnonzero(np.append(True, is_new))
    totals = np.add.reduceat(entries[order, SIZE], starts, dtype=np.object_)
    entries[order[~np.isin(order, copies)], SIZE] = np.minimum(totals, KEYS - 1)
