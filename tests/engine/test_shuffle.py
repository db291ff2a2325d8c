"""Blocks reach their partitions unchanged, whether they stay in memory or are spilled."""

from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest

from isotok.engine import Shuffle
from isotok.engine.shuffle import Parts, map_partitions
from isotok.engine.spill import SpillStore
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress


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


def test_room_in_memory_and_on_disk_is_given_back(tmp_path):
    block = np.arange(10)
    with closing(SpillStore(100, str(tmp_path))) as store:
        for _ in range(3):
            assert store.put(block).load() is block
        first = store.put(block)
        descriptors = psutil.Process().num_fds()
        first.evict()
        assert store.put(block).load() is block
        assert psutil.Process().num_fds() == descriptors + 1
        del first
        assert psutil.Process().num_fds() == descriptors


KEYS = 2**20


def by_range(parts, keys):
    numbers = keys * parts.total // KEYS
    for number in np.unique(numbers).tolist():
        assert number in range(parts.first, parts.first + parts.number)
        yield number, keys[numbers == number]


def divide(division):
    return by_range(division.parts, np.concatenate([block.load() for block in division.blocks]))


@pytest.mark.parametrize(("workers", "reducers"), [(2, 16), (100, 64), (256, 1024), (1000, 4096)])
def test_reducers_follow_the_workers_and_blocks_do_not_multiply(monkeypatch, workers, reducers):
    monkeypatch.setattr("isotok.engine.shuffle._SMALLEST_PARTITION", 16)
    maps = np.array_split(np.random.default_rng(0).permutation(np.arange(0, KEYS, 32)), 100)
    shuffle = Shuffle()
    with closing(ThreadExecutor(1)) as executor:
        monkeypatch.setattr(ThreadExecutor, "workers", workers)
        count = map_partitions(executor)
        for output in executor.produce(partial(by_range, Parts.all(count)), maps):
            shuffle.add(output.blocks)
        assert shuffle.divide(count, divide, 2**30, executor, Progress()) == reducers
        partitions = list(shuffle.partitions())
        found = [
            sorted(key for b in blocks for key in b.load().tolist()) for _, blocks in partitions
        ]
    assert found == np.arange(0, KEYS, 32).reshape(reducers, -1).tolist()
    assert sum(len(blocks) for _, blocks in partitions) <= 64 * max(len(maps), workers)
