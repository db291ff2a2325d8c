"""Stateful workers as Ray actors. The driver keeps every request, so it can rebuild a lost state.

The workers of one node are threads of one actor, since a call costs more than most answers do.
A round's arguments and result are plain bytes, the only type that Ray does not serialize.
"""

import pickle
import weakref
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from isotok.common import machine
from isotok.common.frozen import frozen
from isotok.config.run import Run
from isotok.engine.ray import private_api, shipping
from isotok.engine.ray.tasks import await_a_node, live_nodes, require_connection, unwrap
from isotok.engine.workers import AskAll, MakeState, StatePool, Workers
from isotok.errors import IsotokError, first_line
from isotok.progress import Progress

_TRIES = 8  # Attempts at one request, before a lost worker ends the run.


class _Actor:
    def __init__(self, threads: int) -> None:
        self._pool = StatePool(threads)
        self._states: dict[bytes, AskAll] = {}

    def make(
        self, build: str | None, key: bytes, makers: list[MakeState], requests: list[bytes]
    ) -> bytes:
        """Build some states and replay the requests. Returns the answers to the last request."""
        shipping.require(build)
        ask = self._states[key] = self._pool.hold(makers)
        for request in requests[:-1]:
            ask(request)
        return pickle.dumps(ask(requests[-1]))

    def ask(self, key: bytes, request: bytes) -> bytes:
        """The answers to a request, as a pickled list."""
        return pickle.dumps(self._states[key](request))

    def forget(self, key: bytes) -> None:
        self._states.pop(key, None)


class _Node(NamedTuple):
    id: str
    cores: int
    memory: int


@frozen
class _Host:
    """An actor, and the numbers of the workers in it."""

    actor: Any
    node: _Node
    numbers: list[int]


@dataclass(eq=False)
class _States:
    key: bytes
    makers: Sequence[MakeState]
    requests: list[bytes] = field(default_factory=list)
    hosts: set[_Host] = field(default_factory=set)
    """Actors that have built their states. A replacement joins once it is sent `requests`."""


class RayWorkers(Workers):
    def __init__(self, run: Run, progress: Progress) -> None:
        self._run, self._progress = run, progress
        # An actor claims no core, so that tasks can still recompute the blocks that it loads.
        self._actor_class: Any = ray.remote(num_cpus=0)(_Actor)
        self._hosts: list[_Host] = []
        self._keys = count()
        self._released: list[bytes] = []

    @property
    def are_here(self) -> bool:
        require_connection()
        nodes = live_nodes()
        return len(nodes) == 1 and "CPU" in nodes[0]["Resources"]

    def memories(self) -> list[int]:
        if self.are_here:
            return [machine.usable_memory(self._run.memory)]
        return [node.memory for node in self._nodes()]

    def prepare(self, count: int) -> None:
        placed = {number: host.node.id for host in self._hosts for number in host.numbers}
        missing = [number for number in range(count) if number not in placed]
        nodes, taken = self._nodes() if missing else [], Counter(placed.values())
        chosen: dict[_Node, list[int]] = defaultdict(list)
        for number in missing:
            node = max(nodes, key=lambda node: node.memory / (taken[node.id] + 1))
            taken[node.id] += 1
            chosen[node].append(number)
        for node, numbers in chosen.items():
            threads = max(node.cores * len(numbers) // taken[node.id], 1)
            self._hosts.append(self._start(node, numbers, threads))

    def places(self, count: int) -> list[str]:
        self.prepare(count)
        placed = {number: host.node.id for host in self._hosts for number in host.numbers}
        return [placed[number] for number in range(count)]

    def hold(self, makers: Sequence[MakeState]) -> AskAll:
        self.prepare(len(makers))
        while self._released:
            key = self._released.pop()
            for host in self._hosts:
                host.actor.forget.remote(key)
        states = _States(b"%d" % next(self._keys), makers)
        weakref.finalize(states, self._released.append, states.key)
        return lambda request: self._ask(states, request)

    def close(self) -> None:
        while self._hosts and ray.is_initialized():
            ray.kill(self._hosts.pop().actor)

    def _start(self, node: _Node, numbers: list[int], threads: int) -> _Host:
        options: dict[str, object] = {
            "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False),
            "enable_task_events": False,
        }
        # An embedded Ray cannot set up a runtime environment, and has only one node.
        if len(live_nodes()) > 1:
            options["runtime_env"] = {"env_vars": private_api.ACTOR_VARIABLES}
        return _Host(self._actor_class.options(**options).remote(threads), node, numbers)

    def _nodes(self) -> list[_Node]:
        while not (found := [node for node in live_nodes() if node["Resources"].get("CPU")]):
            await_a_node(self._progress)
        return [
            _Node(
                node["NodeID"],
                min(int(node["Resources"]["CPU"]), self._run.workers or 2**31),
                machine.usable_memory(self._run.memory or int(node["Resources"]["memory"])),
            )
            for node in found
        ]

    def _ask(self, states: _States, request: bytes) -> list[bytes]:
        require_connection()
        self.rounds += 1
        states.requests.append(request)
        answers: dict[int, bytes] = {}
        numbers = range(len(states.makers))
        for tries in range(_TRIES):
            self.prepare(len(numbers))
            waited_for = set(numbers) - answers.keys()
            calls = {h: self._send(states, h) for h in self._hosts if h.numbers[0] in waited_for}
            if (error := self._receive(calls, answers)) is None:
                return [answers[number] for number in numbers]
            cause = first_line(error)
            if tries == 0:
                self._progress.note("A worker was lost. What it held is being rebuilt.")
        raise IsotokError(
            f"A worker that holds words was lost {_TRIES} times: {cause}. "
            "If nodes are running out of memory, add some and raise run.learn_shards, "
            "or set max_distinct_words. With run.work_dir, the next run resumes."
        )

    def _send(self, states: _States, host: _Host) -> Any:
        """Send the last request, or all of them to a new actor. Returns Ray's reference."""
        if host in states.hosts:
            return host.actor.ask.remote(states.key, states.requests[-1])
        states.hosts.add(host)
        makers = [states.makers[n] for n in host.numbers if n < len(states.makers)]
        return host.actor.make.remote(shipping.identity(), states.key, makers, states.requests)

    def _receive(self, calls: dict[_Host, Any], answers: dict[int, bytes]) -> Exception | None:
        """Add the answers that arrive. Drop any actor that was lost, and return its error."""
        lost = None
        for host, call in calls.items():
            try:
                answers.update(zip(host.numbers, pickle.loads(ray.get(call)), strict=False))
            except RayTaskError as error:
                raise unwrap(error) from None
            except RayError as error:
                lost = error
                self._hosts.remove(host)
                ray.kill(host.actor)
        return lost
