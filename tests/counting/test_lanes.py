"""Other threads count a file that only one can read, and nothing but the time shows it."""

import random
import threading
from collections import Counter
from concurrent.futures import CancelledError
from contextvars import copy_context

import pytest

from isotok import corpus
from isotok.config.run import Run
from isotok.config.sources import Source
from isotok.corpus import buffers
from isotok.counting import lanes
from isotok.counting.tasks import count_shards
from isotok.counting.word_blocks import Counters
from isotok.dataset.scanning import ShardReader
from isotok.engine import open_executor
from isotok.engine.executor import TASK_CORES, TASK_MEMORY
from isotok.engine.threads import ThreadExecutor
from isotok.errors import InputError
from isotok.progress import Progress
from tests.corpus.files import CODECS, PIPELINE, WHOLE, as_csv, as_jsonl, save
from tests.counting.runs import counted, in_order, rows

DICE = random.Random(0)
TEXTS = [
    " ".join(f"{int(DICE.random() ** 4 * 9000):x}" for _ in range(DICE.choice([3, 60, 500])))
    for _ in range(600)
]
TEXTS += TEXTS[::7]
RECORDS = [{"text": text} for text in TEXTS]
FILES = {
    "a.txt.gz": "\n".join(TEXTS).encode(),
    "a.jsonl.zst": as_jsonl(RECORDS),
    "a.csv.gz": as_csv(RECORDS),
}


def words_of(texts):
    return in_order(Counter(" ".join(texts).encode().split()))


def compressed(folder, name, data=None):
    return save(folder, name, CODECS[name[name.rindex(".") :]](data or FILES[name]))


@pytest.fixture(autouse=True)
def counting_threads(monkeypatch):
    """Makes batches small, and gives the thread that counted each."""
    monkeypatch.setattr(buffers, "BATCH_BYTES", 40_000)
    threads, add = [], Counters.add_batch

    def spy(*arguments):
        threads.append(threading.current_thread())
        add(*arguments)

    monkeypatch.setattr(Counters, "add_batch", spy)
    return threads


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saves", [False, True])
def test_three_threads_count_one_file_at_once(tmp_path, monkeypatch, name, saves):
    together, add, threads = threading.Barrier(3, timeout=60), Counters.add_batch, set()

    def meet(*arguments):
        thread = threading.current_thread()
        if "lane" in thread.name and thread not in threads and len(threads) < 3:
            threads.add(thread)
            together.wait()
        add(*arguments)

    monkeypatch.setattr(Counters, "add_batch", meet)
    monkeypatch.setattr(lanes, "_SMALLEST_BATCH", 0)
    path, run = compressed(tmp_path, name), {"work_dir": tmp_path / "work"} if saves else {}
    assert rows(path, run | {"workers": 3}) == words_of(TEXTS)
    assert len(threads) == 3


def test_one_worker_is_one_thread(tmp_path, counting_threads):
    assert rows(compressed(tmp_path, "a.jsonl.zst"), {"workers": 1}) == words_of(TEXTS)
    assert len(set(counting_threads)) == 1


def test_copies_are_dropped_and_the_counts_are_reused(tmp_path, counting_threads):
    path, run = compressed(tmp_path, "a.jsonl.zst"), {"work_dir": tmp_path / "work", "workers": 4}
    assert rows(path, run, deduplicate=True) == words_of(set(TEXTS))
    assert len(set(counting_threads)) > 1
    counting_threads.clear()
    assert rows(path, run | {"workers": 1}, deduplicate=True) == words_of(set(TEXTS))
    assert not counting_threads


@pytest.mark.filterwarnings("ignore:Skipped 1")
def test_faults_keep_their_place(tmp_path):
    data = as_jsonl(RECORDS[:500]) + b'{"text": \n' + as_jsonl(RECORDS[500:])
    path = compressed(tmp_path, "a.jsonl.zst", data)
    with pytest.raises(InputError, match=r"a\.jsonl\.zst, line 501: a line that is not valid"):
        rows(path, {"workers": 3})
    skipping = {"path": path, "on_error": "skip"}
    assert rows(skipping, {"workers": 3}) == words_of(TEXTS)
    with counted(skipping, {"workers": 3}) as (counts, _):
        assert [fault["line"] for fault in counts.reports[0].summary()["faults"]] == [501]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="is truncated or damaged"):
        rows(skipping, {"workers": 3})


@pytest.mark.parametrize("interrupts", [False, True])
def test_a_failure_or_an_interrupt_stops_every_thread(
    tmp_path, monkeypatch, counting_threads, interrupts
):
    executor, add = ThreadExecutor(2), Counters.add_batch

    def trip(*arguments):
        if "lane" in threading.current_thread().name:
            if not interrupts:
                raise MemoryError
            executor._stop.set()  # As closing it does, after Ctrl-C.
        add(*arguments)

    monkeypatch.setattr(Counters, "add_batch", trip)
    path = compressed(tmp_path, "a.jsonl.zst", FILES["a.jsonl.zst"] * 5)
    with pytest.raises(CancelledError if interrupts else MemoryError):
        rows(path, executor=executor)
    executor.close()
    assert len(counting_threads) < 20
    assert not [thread for thread in threading.enumerate() if "lane" in thread.name]


def test_full_lanes_are_drained_alike_in_every_run(tmp_path, monkeypatch):
    """Ray relies on it when it runs a task again."""
    monkeypatch.setattr(lanes, "_SMALLEST_LANE", 1)
    shards = list(corpus.plan([Source(path=compressed(tmp_path, "a.jsonl.zst"))]).shards(WHOLE))

    def blocks(cores, memory):
        TASK_CORES.set(lambda: cores)
        TASK_MEMORY.set(memory)
        yielded = count_shards(1, ShardReader(PIPELINE), shards)
        return [block.tables[0, ""].to_dict() for _, block in yielded if block.nbytes]

    first, *others = (copy_context().run(blocks, 3, 1_000_000) for _ in range(4))
    assert len(first) > 3 and all(other == first for other in others)
    assert [sum(map(Counter, first), Counter())] == copy_context().run(blocks, 1, 2**30)


@pytest.mark.cluster
def test_a_task_on_ray_uses_the_cores_that_no_other_needs(tmp_path):
    def cores(shards):
        from isotok.engine.executor import TASK_CORES

        yield from ()
        return TASK_CORES.get()()

    def cores_for(*sizes):
        shards = [corpus.Shard(0, None, size) for size in sizes]
        return [output.result for output in ray.deal(cores, shards, sum(sizes), lambda size: None)]

    path = compressed(tmp_path, "a.jsonl.zst", FILES["a.jsonl.zst"] * 20)
    with open_executor(Run(executor="ray", workers=2), Progress()) as ray:
        assert (cores_for(100), cores_for(50, 50), cores_for(90, 10)) == ([2], [1, 1], [2, 1])
        assert rows(path, executor=ray) == words_of(TEXTS * 20)
