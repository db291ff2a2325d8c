"""Runs tasks on the Ray that this process is connected to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from isotok.engine import machine
from isotok.engine.blocks import Bundle, Extent, Parcel, from_ipc, to_ipc
from isotok.engine.executor import Executor, Produced, Production, R, T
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
        # The last quarter is for the driver, and for parcels on their way through.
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

    def _start_production(
        self, task: Callable[[T], Production[R]], item: T, advance: Advance
    ) -> "_Stream":
        _require_connection()
        stream = self._stream.remote(self._build, task, item, *self._inputs(item))
        return _Stream(stream.completed(), stream, advance)

    def _inputs(self, item: object) -> list[Any]:
        """The parcels in an item or its `parcels`, which Ray fetches before it grants a core.

        A task that waited for a lost parcel would hold the core that is needed to recompute it.
        An embedded Ray has no node to lose, and its tasks load one parcel at a time.
        """
        if self._embedded:
            return []
        if isinstance(item, _RayParcel):
            return [item.reference]
        parts = item if isinstance(item, list | tuple) else getattr(item, "parcels", ())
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
    expected: str | None, task: Callable[[T], Production[R]], item: T, *inputs: object
) -> Iterator[Any]:
    """Yield each bundle as Arrow IPC, and last what the driver needs to know of them.

    Ray can recompute what a task yields when its node is lost, but not what it `ray.put`s.
    """
    shipping.require(expected)
    amount = 0
    labels: list[tuple[Extent, int]] = []
    production = task(item)
    while True:
        try:
            step = next(production)
        except StopIteration as end:
            yield end.value, amount, labels
            return
        if isinstance(step, int):
            amount += step
        else:
            labels.append((Extent.of(step), _occurrences(step)))
            yield np.frombuffer(to_ipc(step), np.uint8)  # Readers then share Ray's copy.
        del step


def _occurrences(bundle: Bundle) -> int:
    return sum(int(table.counts.sum()) for table in bundle.values())


@dataclass(frozen=True, slots=True)
class _RayParcel(Parcel):
    occurrences: int
    reference: Any

    def load(self) -> Bundle:
        bundle = from_ipc(_get(self.reference).data)
        if (Extent.of(bundle), _occurrences(bundle)) != (self.extent, self.occurrences):
            raise IsotokError(
                "A task that Ray ran again gave different counts. Check that the corpus is not "
                "changing, and that every node has the same build of isotok."
            )
        return bundle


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
    advance: Advance

    def result(self) -> Produced[Any]:
        *references, last = self.stream
        summary, amount, labels = _get(last)
        self.advance(amount)
        pairs = zip(labels, references, strict=True)
        return summary, [
            _RayParcel(extent, total, reference) for (extent, total), reference in pairs
        ]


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
