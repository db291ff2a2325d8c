"""The tasks of counting. Threads and Ray run these same functions.

Each task is pure, and integer sums commute, so neither scheduling nor spilling can change a count.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing

from isotok.common.formatting import quantity
from isotok.common.stopping import interruptible
from isotok.corpus import Shard, limits
from isotok.counting.lanes import count_in_lanes, lanes_for
from isotok.counting.word_blocks import Counters, TableSize, WordBlock
from isotok.dataset.mixture import GroupId
from isotok.dataset.scanning import ShardReader
from isotok.engine import Partition, Shuffle, Yields
from isotok.engine.executor import TASK_MEMORY
from isotok.engine.shuffle import Division, Parts
from isotok.engine.spill import SpillStore
from isotok.errors import InputError
from isotok.text import Pipeline

_WORTH_FREEING = 2**23  # Counters of more bytes than this are drained when the source changes.
_WORTH_SHARING = 4  # After this many batches of one file, other threads help to count it.
_COUNTER_PER_TABLE_BYTE = 5  # Slots are up to 32 bytes a word, and may be mostly empty.


def _counter_limit() -> int:
    # A counter that doubles holds three times its size for a moment.
    return TASK_MEMORY.get() // 4


def count_shards(
    partitions: int, reader: ShardReader, shards: Iterable[Shard]
) -> Yields[WordBlock, None]:
    """Map: yield a block for each partition whenever the counters fill, and at the end."""
    pipeline = reader.pipeline
    assert isinstance(pipeline, Pipeline)  # Counting needs the steps, and not only their cuts.
    counters, parts, limit = Counters(), Parts.all(partitions), _counter_limit()
    for shard in shards:
        # Sources come in order, so the counters of the previous one will not be needed again.
        if shard.source not in reader.reports and counters.nbytes > _WORTH_FREEING:
            yield from counters.drain(parts)
        batches = reader.read(shard)
        for number, batch in enumerate(batches, 1):
            counters.add_batch(shard.source, batch, pipeline)
            if counters.nbytes > limit:
                yield from counters.drain(parts)
            if number >= _WORTH_SHARING and shard.is_one_file and lanes_for(limit) > 1:
                yield from count_in_lanes(batches, shard.source, pipeline, counters, limit, parts)
    yield from counters.drain(parts)


def divide_blocks(division: Division) -> Yields[WordBlock, None]:
    """Between map and reduce: sum some blocks as far as memory allows, into finer partitions."""
    counters, limit = Counters(), _counter_limit()
    for block in interruptible(division.blocks):
        counters.add_block(block.load())
        if counters.nbytes > limit or block is division.blocks[-1]:
            yield from counters.drain(division.parts)


def sum_partition(
    partitions: int, spill_folder: str | None, partition: Partition, memory: int | None = None
) -> Yields[WordBlock, tuple[TableSize, Counter[GroupId]]]:
    """Reduce: yield the partition's sums, in blocks that share no word.

    Returns their size, and each group's sum of hashes.
    If they do not fit in memory, they are shuffled again on disk and summed piece by piece.
    A word that is too long to learn from in `memory` bytes is refused.
    """
    whole, limit = Parts(partition.number, 1, partitions), _counter_limit()
    finer = whole.divided(_COUNTER_PER_TABLE_BYTE * partition.nbytes // max(limit, 2**16) + 1)
    counters, spilled, size = Counters(), Shuffle(), TableSize()
    hashes: Counter[GroupId] = Counter()

    def spill() -> None:
        spilled.add((n, store.put(block)) for n, block in counters.drain(finer) if block.nbytes)

    with closing(SpillStore(0, spill_folder)) as store:
        for block in interruptible(partition.blocks):
            counters.add_block(block.load())
            if counters.nbytes > limit and finer != whole:
                spill()
        if spilled:
            spill()
        for blocks in [piece.blocks for piece in spilled.partitions()] or [[]]:
            for block in interruptible(blocks):
                counters.add_block(block.load())
            for _, sums in counters.drain(whole):
                if memory:
                    _refuse_long_word(int(sums.words.lengths.max(initial=0)), memory)
                size += sums.size
                hashes.update(sums.sums_of_hashes())
                yield partition.number, sums
                del sums
    return size, hashes


def _refuse_long_word(length: int, memory: int) -> None:
    if length * limits.WORD_COPIES > memory:
        raise InputError(
            f"The corpus has a word of {quantity(length, 'B')}. The limit is "
            f"1/{limits.WORD_COPIES} of the memory that `run.memory` leaves for text. Remove that "
            "document, set `truncate` on its source, or raise `run.memory`."
        )
