import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice

import pytest

from isotok.common.stopping import interruptible
from isotok.common.word_table import WordTable
from isotok.engine.threads import ThreadExecutor


@dataclass
class Item:
    size: int


@pytest.fixture
def executor():
    with closing(ThreadExecutor(3)) as executor:
        yield executor


def test_map_keeps_the_order_when_later_tasks_end_first(executor):
    last_is_done = threading.Event()

    def task(number):
        if number == 0:
            assert last_is_done.wait(60)
        if number == 9:
            last_is_done.set()
        return number * number

    assert list(executor.map(task, range(10))) == [number * number for number in range(10)]


def test_map_reads_only_a_little_ahead(executor):
    endless = count()
    assert list(islice(executor.map(abs, endless), 5)) == [0, 1, 2, 3, 4]
    assert next(endless) < 50


def add_up(items):
    total = 0
    for item in items:
        total += item.size
    yield 0, WordTable.of({b"items": total + 1})
    return total


def test_deal_gives_each_item_to_one_of_a_few_tasks_and_draws_them_on_this_thread(executor):
    drawn_on, amounts = set(), []

    def items():
        for size in range(100):
            drawn_on.add(threading.current_thread())
            yield Item(size)

    results = list(executor.deal(add_up, items(), None, amounts.append))
    assert len(results) == 3
    assert sum(total for total, _ in results) == sum(amounts) == 4950
    assert drawn_on == {threading.current_thread()}
    for total, ((_, block),) in results:
        assert block.load().to_dict() == {b"items": total + 1}


def test_a_failing_task_ends_the_deal_of_endless_items(executor):
    def fail(items):
        yield 0, WordTable.of({b"a": next(iter(items)).size})
        raise ValueError("bad shard")

    with pytest.raises(ValueError, match="bad shard"):
        executor.deal(fail, map(Item, count()), None, lambda amount: None)


def test_closing_ends_tasks_that_are_running():
    started, cancelled = threading.Event(), threading.Event()

    def task(number):
        if number:
            assert started.wait(60)
            raise ValueError("bad shard")
        try:
            for _ in interruptible(count()):
                started.set()
                time.sleep(0.01)
        except CancelledError:
            cancelled.set()

    with pytest.raises(ValueError, match="bad shard"), closing(ThreadExecutor(2)) as executor:
        list(executor.map(task, range(2)))
    assert cancelled.is_set()


@pytest.mark.parametrize("shards", [100, 10_000])
def test_the_number_of_tasks_does_not_follow_the_number_of_shards(executor, shards):
    items = [Item(10**9 // shards)] * shards
    batches = list(executor.batches(items, 10**9))
    assert [item for batch in batches for item in batch] == items
    assert 10 < len(batches) < 25
    assert [len(batch) for batch in batches] == sorted(map(len, batches), reverse=True)


def test_a_huge_corpus_makes_a_few_thousand_tasks(executor):
    assert len(list(executor.batches([Item(10**9)] * 10**5, 10**14))) < 2100
