"""`deduplicate` and `max_bytes`: which documents of each shard are kept."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.corpus.batches import rows_by_label
from isotok.corpus.document_filter import KEYS, SAMPLE_KEY, Filter, keys_of
from isotok.dataset.dedup.checkpoints import saved_or_chosen
from isotok.dataset.dedup.entries import (
    SIZE,
    Entries,
    EntryRange,
    Filters,
    NumberedShard,
    find_copies,
    hash_into_ranges,
    load_entries,
    new_entries,
    positions_by_shard,
    set_bits,
)
from isotok.dataset.scanning import Dataset, ShardReader


class Findings(NamedTuple):
    """What one range of keys holds."""

    duplicates: dict[int, NDArray[np.uint64]]
    """By shard, the positions of the copies to drop."""
    kept_bytes: Counter[int]
    """For each source, the bytes of the documents that `max_bytes` can choose from."""


def deduplicated_and_capped(dataset: Dataset, caps: Mapping[int, int]) -> Dataset:
    """Add the duplicates to the shards' filters, and hold each source in `caps` to its bytes."""
    shards = list(dataset.shards)
    concerned = [
        NumberedShard(number, shard, shard.filter or Filter())
        for number, shard in enumerate(shards)
        if dataset.config.deduplicate or shard.source in caps
    ]
    choose = partial(_choose_filters, dataset, concerned, caps)
    filters = saved_or_chosen(choose, concerned, caps, dataset.config.run.work_dir)
    duplicates: Counter[int] = Counter()
    for number, chosen in filters.items():
        shards[number] = replace(shards[number], filter=chosen)
        duplicates[shards[number].source] += chosen.duplicate_count
    return replace(dataset, shards=tuple(shards), duplicates=duplicates)


def _choose_filters(
    dataset: Dataset, shards: list[NumberedShard], caps: Mapping[int, int]
) -> Filters:
    """Mark the duplicates in each shard, and end each capped source's sample at its cap."""
    of_source = {entry.shard.source: entry.filter for entry in shards}
    ranges, bitmaps = hash_into_ranges(dataset, shards, _document_entries, "Hashing")
    executor, progress = dataset.executor, dataset.progress

    budget = dict(caps)
    overflows = []
    with progress.stage("Choosing", len(ranges), "partitions") as advance:
        findings = executor.map(partial(_examine, of_source), ranges)
        for entry_range, found in zip(ranges, findings, strict=True):
            set_bits(bitmaps, found.duplicates)
            for source in budget.keys() & found.kept_bytes.keys():
                if found.kept_bytes[source] > budget[source]:
                    overflows.append((entry_range, source, budget.pop(source)))
                else:
                    budget[source] -= found.kept_bytes[source]
            advance(1)
        ends = executor.map(partial(_first_beyond, dict(of_source)), overflows)
        for (_, source, _), end in zip(overflows, ends, strict=True):
            of_source[source] = replace(of_source[source], sample=end)

    filters = {entry.number: of_source[entry.shard.source] for entry in shards}
    for number, bitmap in bitmaps.items():
        filters[number] = replace(filters[number], duplicates=bytes(bitmap))
    return filters


def _document_entries(
    reader: ShardReader, numbered: NumberedShard
) -> Iterator[tuple[str, Entries]]:
    # Positions count all the shard's documents, so it is read with a filter that keeps all.
    for batch in reader.read(replace(numbered.shard, filter=Filter())):
        counts_once = numbered.filter.duplicates is not None or batch.repeats is None
        sizes = batch.documents.lengths if counts_once else np.minimum(batch.sizes(), KEYS - 1)
        yield batch.group, new_entries(keys_of(batch.documents), sizes)


def _examine(filters: Mapping[int, Filter], entry_range: EntryRange) -> Findings:
    """Find the copies in a range, and size up the rest. `filters` is keyed by source."""
    duplicates, kept = _classify(filters, entry_range)
    sizes = {source: entries[:, SIZE].sum(dtype=np.object_) for source, entries in kept.items()}
    return Findings(positions_by_shard(duplicates), Counter(sizes))


def _first_beyond(filters: Mapping[int, Filter], place: tuple[EntryRange, int, int]) -> int:
    """The sample key of the first document of a source that no longer fits in `budget` bytes."""
    entry_range, source, budget = place
    entries = _classify(filters, entry_range)[1][source]
    keys = entries[:, SAMPLE_KEY]
    order = np.argsort(keys)
    filled = np.cumsum(entries[order, SIZE], dtype=np.object_)
    return int(keys[order[filled.searchsorted(budget, "right")]])


def _classify(
    filters: Mapping[int, Filter], entry_range: EntryRange
) -> tuple[Entries, dict[int, Entries]]:
    """Split a range into the copies to drop, and the entries that each source's filter keeps."""
    entries, sources, ranks = load_entries(entry_range)
    is_copy = np.zeros(len(entries), np.bool_)
    if len(entries) and any(chosen.duplicates is not None for chosen in filters.values()):
        is_copy = find_copies(entries, ranks)
    kept = {}
    for source, rows in rows_by_label(sources):
        own = entries.take(rows[~is_copy[rows]], axis=0)
        kept[source] = own.compress(filters[source].keeps(own), axis=0)
    return entries.compress(is_copy, axis=0), kept
