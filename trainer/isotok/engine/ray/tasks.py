"""Runs tasks on the Ray that this process is connected to."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from isotok.common import machine
from isotok.common.frozen import frozen
from isotok.engine.blocks import B, BlockRef, Output, Yields
from isotok.engine.executor import (
    LARGEST_BATCH,
    MOST_LARGE_BATCHES,
    TASK_CORES,
    TASK_MEMORY,
    Executor,
    R,
    S,
    T,
)
from isotok.engine.ray import shipping
from isotok.engine.ray.private_api import nodes_holding
from isotok.errors import IsotokError, first_line
from isotok.progress import Advance, Progress

_RETRIES = 8  # Retries after a worker or node is lost. A task that raises is not run again.
_SURVEY_SECONDS = 0.5  # Listing a large cluster's nodes takes too long to do for each task.


class RayExecutor(Executor):
    name = "ray"

    def __init__(
        self, workers: int | None, memory: int | None, embedded: bool, spill_folder: str | None
    ) -> None:
        self.spill_folder = spill_folder
        self._limit = workers
        self._memory = memory
        self._embedded = embedded
        # Nodes that join later have missed the first check, so each task repeats it.
        self._build = None if embedded else shipping.identity()
        self._call: Any = ray.remote(max_retries=_RETRIES)(_call)
        self._stream: Any = ray.remote(max_retries=_RETRIES)(_stream)
        self._wanted: int | None = 0  # Cores for the work in hand. None if its size is unknown.
        self._nodes: list[tuple[int, int]] = []
        self._next_survey = 0.0

    @property
    def workers(self) -> int:
        if self._embedded and self._limit:
            return self._limit
        cores = sum(cores for cores, _ in self._survey())
        return min(cores, self._limit or cores)

    @property
    def task_memory(self) -> int:
        # The last quarter is for the driver, and for blocks on their way between tasks.
        workers = self.workers
        if self._embedded:
            return machine.usable_memory(self._memory) * 3 // 4 // workers
        shares = (
            machine.usable_memory(self._memory or memory) // min(cores, workers)
            for cores, memory in set(self._survey())
        )
        return min(shares) * 3 // 4

    def _survey(self) -> list[tuple[int, int]]:
        """The cores and memory of each node with CPUs. With no such node, the last known list."""
        if time.monotonic() >= self._next_survey:
            require_connection()
            found = [
                (max(int(resources["CPU"]), 1), int(resources.get("memory", 2**31)))
                for resources in (node["Resources"] for node in live_nodes())
                if resources.get("CPU")
            ]
            self._nodes = found or self._nodes or [(1, 2**31)]
            self._next_survey = time.monotonic() + _SURVEY_SECONDS
        return self._nodes

    def deal(
        self,
        task: Callable[[Iterable[S]], Yields[Any, R]],
        items: Iterable[S],
        total: int | None,
        advance: Advance,
        largest: int | None = None,
    ) -> Iterator[Output[R]]:
        """Ask for a core for each full batch of the items, by keeping that many tasks started.

        Unlike `request_resources`, waiting tasks overwrite no other job's request, and stop
        counting when the driver dies.
        """
        self._wanted = total and min(-(-total // LARGEST_BATCH), MOST_LARGE_BATCHES)
        per_node = min(self.workers, *(cores for cores, _ in self._survey()))
        task = partial(_with_cores, self.workers / total if total else 0, per_node, task)
        try:
            yield from super().deal(task, items, total, advance, largest)
        finally:
            self._wanted = 0

    def on_other_nodes(self, task: Callable[[], R]) -> dict[str, R]:
        return {} if self._embedded else on_every_node(task)

    @property
    def _window(self) -> int:
        if self._limit:
            return self._limit
        # Tasks that wait are what makes an autoscaler add nodes.
        if self._wanted is None:
            return self.workers * 5 // 4 + 1
        return max(self.workers, self._wanted)

    def _start(self, task: Callable[[T], R], item: T) -> "_Call":
        require_connection()
        return _Call(self._call.remote(*self._arguments(task, item)))

    def _start_yielding(self, task: Callable[[T], Yields[Any, R]], item: T) -> "_Stream":
        require_connection()
        stream = self._stream.remote(*self._arguments(task, item))
        return _Stream(stream.completed(), stream)

    def _start_batch(
        self, task: Callable[[Iterable[S]], Yields[Any, R]], batch: list[S], advance: Advance
    ) -> "_Stream":
        size = sum(item.size for item in batch)
        ticket = replace(self._start_yielding(task, batch), on_done=lambda: advance(size))
        return replace(ticket, adopt=any(getattr(item, "holds_data", False) for item in batch))

    def _arguments(self, task: object, item: object) -> list[Any]:
        return [self._build, self.task_memory, task, item, *self._inputs(item)]

    def _inputs(self, item: object) -> list[Any]:
        """The blocks that an item refers to, which Ray then fetches before it grants a core.

        A task that waited for a lost block would hold the core that is needed to recompute it.
        An embedded Ray has no node to lose, and its tasks load one block at a time.
        """
        if self._embedded:
            return []
        if isinstance(item, _RayRef):
            return [item.reference]
        parts = item if isinstance(item, list | tuple) else ()
        return [reference for part in parts for reference in self._inputs(part)]

    def _wait(self, tickets: Sequence["_Call"]) -> list["_Call"]:
        require_connection()
        by_reference = {ticket.done: ticket for ticket in tickets}
        ready, _ = ray.wait(list(by_reference), timeout=0.5, fetch_local=False)
        if ready:
            every = list(by_reference)
            ready, _ = ray.wait(every, num_returns=len(every), timeout=0, fetch_local=False)
        return [by_reference[reference] for reference in ready]


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def await_a_node(progress: Progress) -> None:
    """Make an empty cluster add a node, and wait for it: a task's size depends on the nodes."""
    require_connection()
    if not any(node["Resources"].get("CPU") for node in live_nodes()):
        with progress.stage("Waiting for a node"):
            probe = ray.remote(num_cpus=1, max_retries=_RETRIES)(lambda: None).remote()
            while not ray.wait([probe], timeout=0.5)[0]:
                require_connection()


def on_every_node(task: Callable[[], R]) -> dict[str, R]:
    """Run a task on each node with CPUs. Returns the results by node, except for lost nodes."""
    require_connection()
    remote = ray.remote(num_cpus=0, max_retries=0)(lambda: task())
    started = {
        f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})": remote.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote()
        for node in live_nodes()
        if node["Resources"].get("CPU")
    }
    results = {}
    for name, reference in started.items():
        try:
            results[name] = ray.get(reference)
        except RayTaskError as error:
            raise unwrap(error) from None
        except RayError:
            continue
    return results


def _with_cores(
    per_byte: float, most: int, task: Callable[[Iterable[S]], Yields[Any, R]], batch: Iterable[S]
) -> Yields[Any, R]:
    """A task that holds several workers' share of the input may use that many cores of its node.

    It reserves only one, since a task that asked for more might never be placed.
    """
    cores = max(min(math.ceil(per_byte * sum(item.size for item in batch)), most), 1)
    TASK_CORES.set(lambda: cores)
    return task(batch)


def _call(expected: str | None, memory: int, task: Callable[[T], R], item: T, *inputs: object) -> R:
    shipping.require(expected)
    TASK_MEMORY.set(memory)
    return task(item)


def _stream(
    expected: str | None, memory: int, task: Callable[[T], Yields[Any, R]], item: T, *inputs: object
) -> Iterator[Any]:
    """Yield each block, and last the task's result with a label for every block.

    Ray can recompute what a task yields when its node is lost, but not what it `ray.put`s.
    """
    shipping.require(expected)
    TASK_MEMORY.set(memory)
    labels: list[tuple[int, int, int]] = []
    running = task(item)
    while True:
        try:
            partition, block = next(running)
        except StopIteration as end:
            yield end.value, labels
            return
        labels.append((partition, block.nbytes, block.checksum()))
        yield block  # Ray stores NumPy buffers as they are, and readers share its copy.
        del block


@dataclass(eq=False)
class _RayRef(BlockRef[B]):
    checksum: int
    reference: Any

    def load(self) -> B:
        block: B = _get(self.reference)
        if (block.nbytes, block.checksum()) != (self.nbytes, self.checksum):
            raise IsotokError(
                "A task that Ray ran again gave different data. Check that the corpus is not "
                "changing, and that every node has the same build of isotok."
            )
        return block

    def places(self) -> Sequence[str]:
        require_connection()
        return nodes_holding(self.reference)


@frozen
class _Call:
    done: Any

    def result(self) -> Any:
        return _get(self.done)

    def cancel(self) -> None:
        if ray.is_initialized():
            ray.cancel(self.done, force=True)


@frozen
class _Stream(_Call):
    stream: Any
    on_done: Callable[[], None] = lambda: None
    adopt: bool = False
    """Whether the driver stores the blocks again as its own, so that Ray frees the task's input.

    Ray keeps an input for as long as it might have to recompute a block from it. For a corpus
    that is sent with its tasks, that would be the whole text.
    """

    def result(self) -> Output[Any]:
        *references, last = self.stream
        result, labels = _get(last)
        self.on_done()
        if self.adopt:
            references = [ray.put(_get(reference)) for reference in references]
        blocks: list[tuple[int, BlockRef[Any]]] = [
            (partition, _RayRef(nbytes, checksum, reference))
            for (partition, nbytes, checksum), reference in zip(labels, references, strict=True)
        ]
        return Output(result, blocks)


def require_connection() -> None:
    """Raise if Ray is not connected. Its functions would start a Ray that reaches the network."""
    if not ray.is_initialized():
        raise IsotokError("Ray was shut down while isotok was using it. Run again.")


def _get(reference: Any) -> Any:
    require_connection()
    try:
        return ray.get(reference)
    except RayTaskError as error:
        raise unwrap(error) from None
    except RayError as error:
        cause = first_line(error)
        raise IsotokError(
            f"Ray could not finish a task: {cause}. If workers are running out of memory, "
            "lower run.memory or run.workers. With run.work_dir, the next run resumes."
        ) from None


def unwrap(error: RayTaskError) -> BaseException:
    """The exception that the task raised, as threads would have given it."""
    cause: BaseException = error.cause
    if "No module named 'isotok'" in str(error):
        return IsotokError(
            "A node of the Ray cluster lacks isotok. Install it on every node, or add it to "
            "`py_modules` in the runtime_env of ray.init."
        )
    cause.add_note(str(error))
    return cause
