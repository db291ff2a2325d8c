"""Writes each source's documents in a random order that depends only on a seed and the input.

A document's key is a permutation of its place in the input, so no two are equal. The text is
shuffled by ranges of that key, and a token shard is one such range, sorted. Text is shuffled and
not ids, so that a run which resumes encodes nothing twice.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from isotok.common.stopping import interruptible
from isotok.common.strings import Strings
from isotok.corpus import Batch, Shard
from isotok.corpus.batches import even_out
from isotok.corpus.document_filter import KEYS
from isotok.dataset import Dataset
from isotok.dataset.scanning import ShardReader
from isotok.engine import BlockRef, Yields
from isotok.engine.executor import TASK_MEMORY
from isotok.engine.shuffle import Division, Parts, map_partitions
from isotok.token_shards.assignments import Assignment, Receipts
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.encoding import require_documents
from isotok.token_shards.folder import Receipt, load_receipt, save_receipt
from isotok.token_shards.writing import ShardWriter

Keys = NDArray[np.uint64]

_POSITION_BITS = 38  # The rest of a place is the number of the assignment.
_WORKING_COPIES = 6  # How many copies of its text a task may hold while it sorts it.
_LARGEST_ROOM = 2**28


class Keyed(NamedTuple):
    keys: Keys
    texts: Strings

    def between(self, low: int, high: int) -> "Keyed":
        """The keys must be sorted."""
        rows = _in(self.keys, low, high)
        return Keyed(self.keys[rows], self.texts.slice(rows.start, rows.stop))


@dataclass(frozen=True)
class TextBlock:
    groups: dict[str, Keyed]
    """Each sorted by key."""

    @property
    def nbytes(self) -> int:
        return sum(2 * keys.nbytes + len(texts.content) for keys, texts in self.groups.values())

    def checksum(self) -> int:
        return sum(int(keys.sum()) for keys, _ in self.groups.values())


LongFiles = list[tuple[int, Shard]]
"""Documents that are read in parts, by key. They stay in their files until their turn comes."""


class KeyRange(NamedTuple):
    """The documents whose keys are in [low, high), and where they are."""

    low: int
    high: int
    blocks: list[BlockRef[TextBlock]]
    long_files: LongFiles


class ShuffledAssignment(NamedTuple):
    name: str
    size: int
    ranges: list[KeyRange]
    """One for each partition that it draws from, in order."""


def write_shuffled(
    dataset: Dataset, assignments: Iterable[Assignment], writer: ShardWriter, stage: str, seed: int
) -> Receipts:
    """A source gets as many token shards as it has assignments."""
    return [
        (source, receipt)
        for source, own in groupby(assignments, lambda assignment: assignment.source)
        for receipt in _write_source(dataset, list(own), writer, stage, seed)
    ]


def _write_source(
    dataset: Dataset, assignments: list[Assignment], writer: ShardWriter, stage: str, seed: int
) -> list[Receipt]:
    executor, source = dataset.executor, assignments[0].source
    names = [*(assignment.name for assignment in assignments), f"{assignments[0].folder}/read"]
    *found, reading = executor.map(partial(load_receipt, writer.output), names)
    receipts = [receipt for receipt in found if receipt]
    if reading and all(found):
        return [*receipts, reading]

    size, count = sum(assignment.size for assignment in assignments), map_partitions(executor)
    long_files: LongFiles = []
    task = partial(_key_documents, seed, Parts.all(count))
    scan = replace(dataset, shards=assignments, size=size).scan(task, "Reading", long_files.extend)
    receipts.append(save_receipt(writer.output, names[-1], Receipt([], scan.reports[source])))
    room = _room(executor.task_memory)
    count = scan.shuffle.divide(count, _divide_blocks, room, executor, dataset.progress)
    blocks = dict(scan.shuffle.partitions())

    long_files.sort(key=lambda entry: entry[0])
    long_keys = np.array([key for key, _ in long_files], np.uint64)

    def key_ranges(low: int, high: int) -> Iterator[KeyRange]:
        width = KEYS // count
        for number in range(low // width, -(-high // width)):
            start, stop = max(low, number * width), min(high, (number + 1) * width)
            files = long_files[_in(long_keys, start, stop)]
            yield KeyRange(start, stop, blocks.get(number, []), files)

    bounds = pairwise(KEYS * number // len(found) for number in range(len(found) + 1))
    left = [
        ShuffledAssignment(name, size // len(found), list(key_ranges(*bound)))
        for name, bound, receipt in zip(names[:-1], bounds, found, strict=True)
        if not receipt
    ]
    remaining = replace(dataset, shards=left, size=sum(one.size for one in left))
    remaining.scan(partial(_write_sorted, writer), stage, receipts.extend)
    return receipts


def _in(keys: Keys, low: int, high: int) -> slice:
    """Where the sorted keys are in [low, high). `high` itself may not fit in 64 bits."""
    start, stop = keys.searchsorted(np.uint64(low)), keys.searchsorted(np.uint64(high - 1), "right")
    return slice(int(start), int(stop))


def _room(task_memory: int) -> int:
    return min(max(task_memory // _WORKING_COPIES, 1 << 16), _LARGEST_ROOM)


def _keys(seed: int, folder: str, places: Keys) -> Keys:
    """Rounds of SplitMix64's finalizer, each step of which can be undone."""
    keys = places
    for round in range(2):
        keys = keys + np.uint64(xxh3_64_intdigest(f"{seed} {folder} {round}".encode()))
        keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> 31
    return keys


def _key_documents(
    seed: int, parts: Parts, reader: ShardReader, assignments: Iterable[Assignment]
) -> Yields[TextBlock, LongFiles]:
    held: dict[str, list[Keyed]] = defaultdict(list)
    held_bytes, room = 0, _room(TASK_MEMORY.get())
    long_files: LongFiles = []
    for assignment in assignments:
        # The folder's split and number tell sources apart. A name must not change the order.
        label = assignment.folder.partition("-")[0]
        place = assignment.number << _POSITION_BITS
        for found in chain.from_iterable(_documents(reader, one) for one in assignment.shards):
            count = 1 if isinstance(found, Shard) else len(found.documents)
            keys = _keys(seed, label, np.arange(place, place + count, dtype=np.uint64))
            place += count
            if isinstance(found, Shard):
                long_files.append((int(keys[0]), found))
                continue
            held[found.group].append(Keyed(keys, found.documents))
            # Python's objects for a batch take about a kilobyte, which small files make count.
            held_bytes += found.nbytes + 2 * keys.nbytes + 1024
            if held_bytes > room:
                yield from _partitioned(held, parts)
                held_bytes = 0
    yield from _partitioned(held, parts)
    return long_files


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


def _sorted(pieces: list[Keyed]) -> Keyed:
    keys = np.concatenate([piece.keys for piece in pieces])
    order = np.argsort(keys)
    return Keyed(keys[order], Strings.concat([piece.texts for piece in pieces]).take(order))


def _partitioned(held: dict[str, list[Keyed]], parts: Parts) -> Yields[TextBlock, None]:
    """Empty `held` into a block for each partition. Each is a copy, so it can be freed alone."""
    groups = {group: _sorted(held.pop(group)) for group in list(held)}
    width = KEYS // parts.total
    for number in range(parts.first, parts.first + parts.number):
        block = TextBlock({})
        for group, (keys, texts) in groups.items():
            rows = _in(keys, number * width, (number + 1) * width)
            if len(taken := np.arange(rows.start, rows.stop)):
                block.groups[group] = Keyed(keys[taken], texts.take(taken))
        if block.groups:
            yield number, block


def _load(blocks: list[BlockRef[TextBlock]], low: int, high: int) -> dict[str, list[Keyed]]:
    held: dict[str, list[Keyed]] = defaultdict(list)
    for block in interruptible(blocks):
        for group, keyed in block.load().groups.items():
            held[group].append(keyed.between(low, high))
    return held


def _divide_blocks(division: Division) -> Yields[TextBlock, None]:
    yield from _partitioned(_load(division.blocks, 0, KEYS), division.parts)


def _write_sorted(
    writer: ShardWriter, reader: ShardReader, assignments: Iterable[ShuffledAssignment]
) -> Yields[Any, list[Receipt]]:
    yield from ()
    receipts = []
    with DiskThread() as disk:
        for name, _, ranges in assignments:
            receipt = Receipt(writer.write(disk, name, partial(_in_key_order, reader, ranges)))
            disk.later(save_receipt, writer.output, name, receipt)
            receipts.append(receipt)
    return receipts


def _in_key_order(reader: ShardReader, ranges: list[KeyRange]) -> Iterator[Batch]:
    for low, high, blocks, long_files in ranges:
        held = _load(blocks, low, high)
        groups = {group: _sorted(held.pop(group)) for group in list(held)}
        for stop, shard in [*long_files, (high, None)]:
            if low < stop:
                batches = (Batch(own.between(low, stop).texts, g) for g, own in groups.items())
                yield from interruptible(even_out(batches))
            yield from reader.read(shard) if shard else ()
            low = stop
