"""The tasks of the dataflow. Threads and Ray run these same functions.

Each is pure, and integer sums commute, so neither scheduling nor spilling can change a count.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from isotok import _core, corpus
from isotok.counting.counters import Counters
from isotok.engine.blocks import Bundle, Key, Parcel
from isotok.engine.executor import Production
from isotok.engine.spill import Shelf
from isotok.stopping import interruptible
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.text import Pipeline

Reports = dict[int, corpus.ReadReport]
"""What was read, by source."""

_WORTH_FREEING = 2**23
_COUNTER_PER_TABLE_BYTE = 5  # Slots are up to 32 bytes a word, and may be mostly empty.


@dataclass(frozen=True)
class Partitioning:
    count: int
    task_memory: int
    spill_folder: str | None = None

    @property
    def counter_limit(self) -> int:
        # A counter that doubles holds three times its size for a moment.
        return self.task_memory // 4


def count_shards(
    pipeline: Pipeline, partitioning: Partitioning, shards: Iterable[corpus.Shard]
) -> Production[Reports]:
    """Map: yield a bundle for each partition whenever the counters fill, and at the end."""
    counters = Counters()
    reports: Reports = {}
    for shard in shards:
        if shard.source not in reports:
            reports[shard.source] = corpus.ReadReport()
            if counters.nbytes > _WORTH_FREEING:  # Sources come in order, so the last one is over.
                yield from counters.drain(partitioning.count)
        for batch in interruptible(corpus.read(shard, pipeline, reports[shard.source])):
            counters.add_batch(shard.source, batch, pipeline)
            if counters.nbytes > partitioning.counter_limit:
                yield from counters.drain(partitioning.count)
        yield shard.size
    yield from counters.drain(partitioning.count)
    return reports


def sum_partition(partitioning: Partitioning, parcels: list[Parcel]) -> Production[None]:
    """Reduce: yield the partition's sums, as one bundle or as several that share no word."""
    worst_case = _COUNTER_PER_TABLE_BYTE * sum(parcel.extent.nbytes for parcel in parcels)
    # A multiple of the partitions splits this one's words further; the other parts stay empty.
    finer = partitioning.count * (worst_case // max(partitioning.counter_limit, 2**16) + 1)
    counters = Counters()
    spilled: dict[int, list[Parcel]] = defaultdict(list)

    def add(parcel: Parcel) -> None:
        for key, table in parcel.load().items():
            counters.add_table(key, table)

    def spill() -> None:
        for part, bundle in enumerate(counters.drain(finer)):
            if bundle:
                spilled[part].append(shelf.put(bundle))

    with closing(Shelf(0, partitioning.spill_folder)) as shelf:
        for parcel in interruptible(parcels):
            add(parcel)
            if counters.nbytes > partitioning.counter_limit and finer > partitioning.count:
                spill()
        if not spilled:
            yield from counters.drain(1)
            return
        spill()
        for pieces in spilled.values():
            for piece in interruptible(pieces):
                add(piece)
            yield from counters.drain(1)


def weigh(factors: Mapping[Key, int], least: int, sums: Bundle) -> WordTable:
    """Mix the groups of fully summed words, and drop those counted less than `least`."""
    if [factors.get(key) for key in sums] == [1]:
        (table,) = sums.values()
    else:
        counter = _core.Counter()
        for key, part in sums.items():
            if factors.get(key):
                counter.add(part.words, part.counts, factors[key])
        table = WordTable.drain(counter)[0]
    return table.filter(table.counts >= least)


def finish_partition(factors: Mapping[Key, int], least: int, sums: Parcel) -> WordTable:
    return weigh(factors, least, sums.load()).canonical()


def sort_groups(chunk_bytes: int, sums: Parcel) -> Production[list[Key]]:
    """Yield each group's words in canonical order, a chunk at a time, and return whose each is."""
    owners = []
    for key, unsorted in sums.load().items():
        table = unsorted.canonical()
        rows = max(len(table) * chunk_bytes // table.nbytes, 1)
        for start in interruptible(range(0, len(table), rows)):
            owners.append(key)
            yield {key: slice_of(table, start, start + rows)}
    return owners


def slice_of(table: WordTable, start: int, stop: int) -> WordTable:
    return WordTable(table.words.slice(start, stop), table.counts[start:stop])
