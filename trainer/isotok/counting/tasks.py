"""The map task and the reduce task of counting. Threads and Ray run these same functions.

Each is pure, and integer sums commute, so neither scheduling nor spilling can change a count.
"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

from isotok.corpus import Shard
from isotok.counting.word_blocks import Counters, TableSize, WordBlock
from isotok.dataset.scanning import ShardReader
from isotok.engine import BlockRef, Partition, Shuffle, Yields
from isotok.engine.spill import SpillStore
from isotok.stopping import interruptible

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
    partitioning: Partitioning, reader: ShardReader, shards: Iterable[Shard]
) -> Yields[WordBlock, None]:
    """Map: yield a block for each partition whenever the counters fill, and at the end."""
    counters = Counters()
    for shard in shards:
        # Sources come in order, so the counters of the previous one will not be needed again.
        if shard.source not in reader.reports and counters.nbytes > _WORTH_FREEING:
            yield from counters.drain(partitioning.count)
        for batch in reader.read(shard):
            counters.add_batch(shard.source, batch, reader.pipeline)
            if counters.nbytes > partitioning.counter_limit:
                yield from counters.drain(partitioning.count)
    yield from counters.drain(partitioning.count)


def sum_partition(partitioning: Partitioning, partition: Partition) -> Yields[WordBlock, TableSize]:
    """Reduce: yield the partition's sums, in blocks that share no word, and return their size.

    If they do not fit in memory, they are shuffled again on disk and summed piece by piece.
    """
    worst_case = _COUNTER_PER_TABLE_BYTE * partition.nbytes
    # All these words have one hash modulo `count`, so only a multiple of it divides them evenly.
    finer = partitioning.count * (worst_case // max(partitioning.counter_limit, 2**16) + 1)
    counters, spilled, size = Counters(), Shuffle(), TableSize()

    def add(block: BlockRef[WordBlock]) -> None:
        for key, table in block.load().tables.items():
            counters.add_table(key, table)

    def spill() -> None:
        spilled.add((n, store.put(block)) for n, block in counters.drain(finer) if block.tables)

    with closing(SpillStore(0, partitioning.spill_folder)) as store:
        for block in interruptible(partition.blocks):
            add(block)
            if counters.nbytes > partitioning.counter_limit and finer > partitioning.count:
                spill()
        if spilled:
            spill()
        for blocks in [piece.blocks for piece in spilled.partitions()] or [[]]:
            for block in interruptible(blocks):
                add(block)
            for _, sums in counters.drain(1):
                size += sums.size
                yield partition.number, sums
                del sums
    return size
