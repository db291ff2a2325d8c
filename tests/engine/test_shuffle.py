"""Blocks reach their partitions unchanged, whether they stay in memory or are spilled."""

from contextlib import closing

import numpy as np
import pytest

from isotok.engine import Shuffle
from isotok.engine.spill import SpillStore
from isotok.engine.threads import ThreadExecutor


def by_remainder(start):
    numbers = np.arange(start, start + 1000)
    for remainder in (2, 0, 1):
        yield remainder, numbers[numbers % 3 == remainder]
    yield 7, numbers[:0]
    return start


@pytest.mark.parametrize("memory", [None, 50_000])
def test_each_partition_gets_its_blocks_from_every_task(memory):
    shuffle, starts = Shuffle(), range(0, 9000, 1000)
    with closing(ThreadExecutor(3, memory)) as executor:
        for start, output in zip(starts, executor.produce(by_remainder, starts), strict=True):
            assert output.result == start
            shuffle.add(output.blocks)
        found = {
            number: [n for block in blocks for n in block.load()]
            for number, blocks in shuffle.partitions()
        }
    assert list(found.items()) == [(n, list(range(n, 9000, 3))) for n in range(3)]
    assert not shuffle


def test_a_block_is_copied_only_when_it_is_spilled_and_leaves_no_file(tmp_path):
    block = np.arange(10)
    with closing(SpillStore(100, str(tmp_path))) as store:
        stored = [store.put(block) for _ in range(3)]
        assert [one.load() is block for one in stored] == [True, False, False]
        stored[0].evict()
        assert stored[0].load() is not block
        assert all(np.array_equal(one.load(), block) for one in stored)
        assert list(tmp_path.iterdir()) == []
