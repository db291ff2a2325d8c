"""Writes each source's documents in a random order that depends only on a seed and the input.

A document's key is a permutation of its place in the input, so no two are equal. The text is
shuffled by ranges of that key, and a token shard is one such range, sorted. Text is shuffled and
not ids, so that a run which resumes encodes nothing twice.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from isotok.common.frozen import frozen_value
from isotok.common.stopping import interruptible
from isotok.common.strings import Strings
from isotok.corpus import Batch, Shard
from isotok.corpus.batches import even_out
from isotok.corpus.document_filter import KEYS
from isotok.dataset import Dataset
from isotok.dataset.key_shuffle import KeyRange, KeyShuffle, even_ranges, partition_by_key
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.engine.shuffle import Parts, map_partitions
from isotok.token_shards.assignments import Assignment, Receipts, Target
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.encoding import require_documents
from isotok.token_shards.receipts import Receipt, load_receipt, save_receipt
from isotok.token_shards.writing import ShardWriter

Keys = NDArray[np.uint64]

_READING = -1  # The number of the receipt that says what was read.
_POSITION_BITS = 38  # The rest of a place is the number of the assignment.


@frozen_value
class KeyedTexts:
    keys: Keys
    texts: Strings

    @property
    def nbytes(self) -> int:
        return 2 * self.keys.nbytes + len(self.texts.content)

    def take(self, rows: NDArray[np.int64]) -> Self:
        return type(self)(self.keys[rows], self.texts.take(rows))

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        keys = np.concatenate([batch.keys for batch in batches])
        return cls(keys, Strings.concat([batch.texts for batch in batches]))

    def sorted(self) -> Self:
        return self.take(np.argsort(self.keys))

    def between(self, low: int, high: int) -> Strings:
        """The texts whose keys are in [low, high). The keys must be sorted."""
        rows = _in(self.keys, low, high)
        return self.texts.slice(rows.start, rows.stop)


LongFiles = list[tuple[int, Shard]]
"""Documents that are read in parts, by key. They stay in their files until their turn comes."""


TextRanges = list[tuple[KeyRange[str, KeyedTexts], LongFiles]]
"""Ascending ranges of keys, each with the long files whose keys are in it."""


class ShuffledAssignment(NamedTuple):
    number: int
    size: int
    ranges: TextRanges


def write_shuffled(
    dataset: Dataset, assignments: Iterable[Assignment], writer: ShardWriter, stage: str, seed: int
) -> Receipts:
    """A source gets as many ranges of keys as it has assignments."""
    return {
        (source, number): receipt
        for source, own in groupby(assignments, lambda assignment: assignment.source)
        for number, receipt in _write_source(dataset, list(own), writer, stage, seed).items()
    }


def _write_source(
    dataset: Dataset, assignments: list[Assignment], writer: ShardWriter, stage: str, seed: int
) -> dict[int, Receipt]:
    executor, source, target = dataset.executor, assignments[0].source, assignments[0].target
    wanted = [_READING, *(one.number for one in assignments if target.wants(one.number))]
    found = executor.map(partial(load_receipt, writer.output), map(target.name, wanted))
    receipts = {number: receipt for number, receipt in zip(wanted, found, strict=True) if receipt}
    if len(receipts) == len(wanted):
        return receipts

    size, count = sum(assignment.size for assignment in assignments), map_partitions(executor)
    long_files: LongFiles = []
    task = partial(_key_documents, seed, Parts.all(count))
    scan = dataset.scan_items(assignments, size, task, "Reading", long_files.extend)
    receipts[_READING] = reading = Receipt([], scan.reports[source])
    save_receipt(writer.output, target.name(_READING), reading)
    if target.is_by_group and not target.is_settled:
        target = target._replace(is_by_group=target.grouping.differ(reading.report.bytes))
    shuffle = KeyShuffle[str, KeyedTexts](scan.shuffle, count, executor, dataset.progress)

    long_files.sort(key=lambda entry: entry[0])
    long_keys = np.array([key for key, _ in long_files], np.uint64)

    def key_ranges(low: int, high: int) -> TextRanges:
        ranges = shuffle.between(low, high)
        return [(one, long_files[_in(long_keys, one.low, one.high)]) for one in ranges]

    left = [
        ShuffledAssignment(number, size // len(assignments), key_ranges(*bound))
        for number, bound in enumerate(even_ranges(0, KEYS, len(assignments)))
        if target.wants(number) and number not in receipts
    ]
    write = partial(_write_sorted, writer, target)
    dataset.scan_items(left, sum(one.size for one in left), write, stage, receipts.update)
    return receipts


def _in(keys: Keys, low: int, high: int) -> slice:
    """Where the sorted keys are in [low, high). `high` itself may not fit in 64 bits."""
    start, stop = keys.searchsorted(np.uint64(low)), keys.searchsorted(np.uint64(high - 1), "right")
    return slice(int(start), int(stop))


def _keys(seed: int, label: str, places: Keys) -> Keys:
    """Rounds of SplitMix64's finalizer, each step of which can be undone."""
    keys = places
    for round in range(2):
        keys = keys + np.uint64(xxh3_64_intdigest(f"{seed} {label} {round}".encode()))
        keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> 31
    return keys


def _key_documents(
    seed: int, parts: Parts, reader: ShardReader, assignments: Iterable[Assignment]
) -> Yields[Any, LongFiles]:
    long_files: LongFiles = []
    yield from partition_by_key(_keyed(seed, reader, assignments, long_files), parts)
    return long_files


def _keyed(
    seed: int, reader: ShardReader, assignments: Iterable[Assignment], long_files: LongFiles
) -> Iterator[tuple[str, KeyedTexts]]:
    """Give each document its key. Documents that are read in parts go to `long_files`."""
    for assignment in assignments:
        target, place = assignment.target, assignment.number << _POSITION_BITS
        for found in chain.from_iterable(_documents(reader, one) for one in assignment.shards):
            count = 1 if isinstance(found, Shard) else len(found.documents)
            keys = _keys(seed, target.label, np.arange(place, place + count, dtype=np.uint64))
            place += count
            if isinstance(found, Shard):
                long_files.append((int(keys[0]), found))
            elif target.grouping.keeps(found.group):
                yield found.group if target.is_by_group else "", KeyedTexts(keys, found.documents)


def _documents(reader: ShardReader, shard: Shard) -> Iterator[Batch | Shard]:
    """Batches that own their text, or for a file that is one long document, its shard."""
    # A filter goes by positions in the whole shard, but then no document is read in parts.
    is_apart = shard.ranges and shard.filter is None
    for part in [replace(shard, ranges=(one,)) for one in shard.ranges] if is_apart else [shard]:
        batches, previous = reader.read(part), None
        for batch in batches:
            require_documents(batch)
            if batch.continues:
                deque(batches, maxlen=0)  # For the report.
                yield part
                break
            if previous:
                yield previous
            previous = batch.take(np.arange(len(batch.documents)))
        else:
            if previous:
                yield previous


def _write_sorted(
    writer: ShardWriter,
    target: Target,
    reader: ShardReader,
    assignments: Iterable[ShuffledAssignment],
) -> Yields[Any, dict[int, Receipt]]:
    yield from ()
    receipts = {}
    with DiskThread() as disk:
        for number, _, ranges in assignments:
            name, batches = target.name(number), _in_key_order(reader, ranges, target.is_by_group)
            receipts[number] = Receipt(writer.write(disk, name, batches, target.is_by_group))
            disk.later(save_receipt, writer.output, name, receipts[number])
    return receipts


def _in_key_order(reader: ShardReader, ranges: TextRanges, is_by_group: bool) -> Iterator[Batch]:
    for key_range, long_files in ranges:
        low, high, held = key_range.low, key_range.high, key_range.load()
        if len(held) > 1 and not is_by_group:
            held = {"": KeyedTexts.concat(list(held.values()))}
        groups = {group: held.pop(group).sorted() for group in list(held)}
        for stop, shard in [*long_files, (high, None)]:
            batches = (Batch(own.between(low, stop), g) for g, own in groups.items() if low < stop)
            yield from interruptible(even_out(batches))
            yield from reader.read(shard) if shard else ()
            low = stop
        del groups, batches  # The next range must not be loaded beside this one.
