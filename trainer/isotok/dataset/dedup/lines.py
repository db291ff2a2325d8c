"""`deduplicate_lines`: which copy of each long line is kept."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from isotok.corpus.document_filter import SAMPLE_KEY, Filter, keys_between, keys_of
from isotok.corpus.repeated_lines import LongLines
from isotok.dataset.dedup.checkpoints import saved_or_chosen
from isotok.dataset.dedup.entries import (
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


def without_repeated_lines(dataset: Dataset) -> Dataset:
    """Add the repeated lines to the shards' filters, so that one copy of each line is read.

    Held-out documents stay whole, and take no line away from the training documents.
    """
    shards = []
    for number, shard in enumerate(dataset.shards):
        unmarked = replace(shard.filter or Filter(), lines=b"")
        shards.append(NumberedShard(number, replace(shard, filter=unmarked), unmarked))
    choose = partial(_mark_copies, dataset, shards)
    filters = saved_or_chosen(choose, shards, {}, dataset.config.run.work_dir)
    marked = tuple(replace(shard, filter=filters[number]) for number, shard, _ in shards)
    return replace(dataset, shards=marked)


def _mark_copies(dataset: Dataset, shards: list[NumberedShard]) -> Filters:
    """Mark all copies of each long line but one, among the documents that the filters keep."""
    ranges, bitmaps = hash_into_ranges(dataset, shards, _line_entries, "Hashing lines")
    with dataset.progress.stage("Choosing lines", len(ranges), "partitions") as advance:
        for copies in dataset.executor.map(_copies_in, ranges):
            set_bits(bitmaps, copies)
            advance(1)
    return {n: replace(chosen, lines=bytes(bitmaps.pop(n, b""))) for n, _, chosen in shards}


def _line_entries(reader: ShardReader, numbered: NumberedShard) -> Iterator[tuple[str, Entries]]:
    for batch in reader.read(replace(numbered.shard, filter=replace(numbered.filter, lines=None))):
        lines = LongLines.of(batch.documents)
        keys = keys_between(batch.documents.content, lines.starts, lines.ends)
        yield batch.group, new_entries(keys, keys_of(batch.documents)[lines.rows, SAMPLE_KEY])


def _copies_in(entry_range: EntryRange) -> dict[int, NDArray[np.uint64]]:
    entries, _, ranks = load_entries(entry_range)
    return positions_by_shard(entries[find_copies(entries, ranks)]) if len(entries) else {}
