"""Runs tasks on the Ray that this process is connected to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from isotok.engine import machine
from isotok.engine.blocks import B, BlockRef, Output, Yields
from isotok.engine.executor import Executor, R, S, T
from isotok.engine.ray import shipping
from isotok.errors import IsotokError, first_line
from isotok.progress import Advance

_RETRIES = 8  # For lost workers and nodes. A task that raises is not run again.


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

    @property
    def workers(self) -> int:
        if self._embedded and self._limit:
            return self._limit
        cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        return min(cores, self._limit or cores)

    @property
    def task_memory(self) -> int:
        # The last quarter is for the driver, and for blocks on their way between tasks.
        if self._embedded:
            return machine.usable_memory(self._memory) * 3 // 4 // self.workers
        shares = [
            machine.usable_memory(self._memory or int(resources["memory"]))
            // min(max(int(resources["CPU"]), 1), self.workers)
            for resources in (node["Resources"] for node in live_nodes())
            if "CPU" in resources and "memory" in resources
        ]
        return min(shares, default=machine.usable_memory(self._memory or 2**31)) * 3 // 4

    def on_other_nodes(self, task: Callable[[], R]) -> dict[str, R]:
        return {} if self._embedded else on_every_node(task)

    @property
    def _window(self) -> int:
        if self._limit:
            return self._limit
        # Tasks that wait are what makes an autoscaler add nodes.
        return self.workers * 5 // 4 + 1

    def _start(self, task: Callable[[T], R], item: T) -> "_Call":
        _require_connection()
        return _Call(self._call.remote(self._build, task, item, *self._inputs(item)))

    def _start_yielding(self, task: Callable[[T], Yields[Any, R]], item: T) -> "_Stream":
        _require_connection()
        stream = self._stream.remote(self._build, task, item, *self._inputs(item))
        return _Stream(stream.completed(), stream)

    def _start_batch(
        self, task: Callable[[Iterable[S]], Yields[Any, R]], batch: list[S], advance: Advance
    ) -> "_Stream":
        size = sum(item.size for item in batch)
        return replace(self._start_yielding(task, batch), on_done=lambda: advance(size))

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
        _require_connection()
        by_reference = {ticket.done: ticket for ticket in tickets}
        ready, _ = ray.wait(list(by_reference), timeout=0.5, fetch_local=False)
        return [by_reference[reference] for reference in ready]


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def on_every_node(task: Callable[[], R]) -> dict[str, R]:
    """Results by node, from those that can run tasks. One that leaves meanwhile gives none."""
    _require_connection()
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
            raise _unwrap(error) from None
        except RayError:
            continue
    return results


def _call(expected: str | None, task: Callable[[T], R], item: T, *inputs: object) -> R:
    shipping.require(expected)
    return task(item)


def _stream(
    expected: str | None, task: Callable[[T], Yields[Any, R]], item: T, *inputs: object
) -> Iterator[Any]:
    """Yield each block, and last the task's result with a label for every block.

    Ray can recompute what a task yields when its node is lost, but not what it `ray.put`s.
    """
    shipping.require(expected)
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


@dataclass(frozen=True, eq=False)
class _Call:
    done: Any

    def result(self) -> Any:
        return _get(self.done)

    def cancel(self) -> None:
        if ray.is_initialized():
            ray.cancel(self.done, force=True)


@dataclass(frozen=True, eq=False)
class _Stream(_Call):
    stream: Any
    on_done: Callable[[], None] = lambda: None

    def result(self) -> Output[Any]:
        *references, last = self.stream
        result, labels = _get(last)
        self.on_done()
        blocks: list[tuple[int, BlockRef[Any]]] = [
            (partition, _RayRef(nbytes, checksum, reference))
            for (partition, nbytes, checksum), reference in zip(labels, references, strict=True)
        ]
        return Output(result, blocks)


def _require_connection() -> None:
    """Called with none, Ray's functions would start a stock Ray, which reaches the network."""
    if not ray.is_initialized():
        raise IsotokError("Ray was shut down while isotok was using it. Run again.")


def _get(reference: Any) -> Any:
    _require_connection()
    try:
        return ray.get(reference)
    except RayTaskError as error:
        raise _unwrap(error) from None
    except RayError as error:
        cause = first_line(error)
        raise IsotokError(
            f"Ray could not finish a task: {cause}. If workers are running out of memory, "
            "lower run.memory or run.workers. With run.work_dir, the next run resumes."
        ) from None


def _unwrap(error: RayTaskError) -> BaseException:
    """The exception that the task raised, as threads would have given it."""
    cause: BaseException = error.cause
    if "No module named 'isotok'" in str(error):
        return IsotokError(
            "A node of the Ray cluster lacks isotok. Install it on every node, or add it to "
            "`py_modules` in the runtime_env of ray.init."
        )
    cause.add_note(str(error))
    return cause
