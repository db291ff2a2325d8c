"""Counts a file that only one task can read, such as a compressed one, on several threads.

The task goes on reading, so errors, filters and reports are as they are with one thread. It hands
each batch to a lane, which is a thread with counters of its own. Which lane gets a batch does not
depend on timing, because a task that Ray runs again must yield the same blocks.
"""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from isotok.corpus import Batch
from isotok.counting.word_blocks import Counters, WordBlock
from isotok.engine import Yields
from isotok.engine.executor import TASK_CORES
from isotok.engine.shuffle import Parts
from isotok.text import Pipeline

_MOST_LANES = 16  # One reader cannot feed more, even with a slow pipeline.
_SMALLEST_LANE = 4 << 20  # Smaller counters would be drained all the time.
_SMALLEST_BATCH = 32 << 10  # A smaller batch is counted before another thread could wake.


class _Lane(ThreadPoolExecutor):
    def __init__(self, counters: Counters, taken: int) -> None:
        super().__init__(1, "isotok-lane")
        self._counters = counters
        self.taken = taken
        """The bytes of text given to this lane. A new lane starts level with the others."""
        self.adding: Future[None] | None = None

    def counters(self) -> Counters:
        """The lane's counters, once its thread has added the last batch."""
        if self.adding:
            self.adding.result()
        return self._counters

    def drain(self, parts: Parts) -> list[tuple[int, WordBlock]]:
        return list(self.counters().drain(parts))


def lanes_for(limit: int) -> int:
    """How many lanes the running task may use now, if their counters share `limit` bytes."""
    return min(TASK_CORES.get()(), limit // _SMALLEST_LANE, _MOST_LANES)


def count_in_lanes(
    batches: Iterable[Batch],
    source: int,
    pipeline: Pipeline,
    first: Counters,
    limit: int,
    parts: Parts,
) -> Yields[WordBlock, None]:
    """Count the batches on several threads, whose counters share `limit` bytes.

    The first lane continues with the counters `first`. A lane yields its blocks whenever its
    counters fill, and at the end.
    """
    with ExitStack() as stack:
        lanes = [stack.enter_context(_Lane(first, 0))]
        for batch in batches:
            lane = min(lanes, key=lambda lane: lane.taken)
            if len(lanes) < lanes_for(limit):
                lanes.append(lane := stack.enter_context(_Lane(Counters(), lane.taken)))
            counters, share = lane.counters(), limit // len(lanes)
            if counters.nbytes > share:
                yield from counters.drain(parts)
            lane.taken += batch.nbytes
            # The reader reuses its buffers, so a thread needs a copy, if the budget allows it.
            if _SMALLEST_BATCH <= batch.nbytes <= share // 2:
                lane.adding = lane.submit(counters.add_batch, source, batch.copy(), pipeline)
            else:
                counters.add_batch(source, batch, pipeline)
        draining = [lane.submit(lane.drain, parts) for lane in lanes]
        while draining:
            yield from draining.pop().result()
