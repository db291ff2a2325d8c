"""Stateful workers as Ray actors. The driver keeps every request, to rebuild a lost state from."""

import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from isotok.config.run import Run
from isotok.engine import machine
from isotok.engine.ray import shipping
from isotok.engine.ray.tasks import await_a_node, live_nodes, require_connection, unwrap
from isotok.engine.workers import Answer, AskAll, MakeState, Workers
from isotok.errors import IsotokError, first_line
from isotok.progress import Progress

_TRIES = 8  # For one worker to answer one request.


class _Actor:
    def __init__(self) -> None:
        self._states: dict[int, Answer] = {}

    def make(
        self, build: str | None, key: int, make: MakeState, threads: int, requests: list[bytes]
    ) -> bytes:
        """Make a state and put all the requests to it. Gives the answer to the last."""
        shipping.require(build)
        answer = self._states[key] = make(threads)
        for request in requests[:-1]:
            answer(request)
        return answer(requests[-1])

    def ask(self, key: int, request: bytes) -> bytes:
        return self._states[key](request)

    def forget(self, key: int) -> None:
        self._states.pop(key, None)


class _Node(NamedTuple):
    id: str
    cores: int
    memory: int


class _Worker(NamedTuple):
    actor: Any
    node: _Node


@dataclass(eq=False)
class _States:
    key: int
    makers: Sequence[MakeState]
    requests: list[bytes] = field(default_factory=list)
    homes: dict[int, _Worker] = field(default_factory=dict)
    """Where each was made. One whose worker has been replaced since must be made again."""


class RayWorkers(Workers):
    def __init__(self, run: Run, progress: Progress) -> None:
        self._run, self._progress = run, progress
        # An actor claims no core, so that tasks can still recompute the blocks that it loads.
        self._actor_class: Any = ray.remote(num_cpus=0)(_Actor)
        self._workers: dict[int, _Worker] = {}
        self._keys = count()
        self._released: list[int] = []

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
        missing = [number for number in range(count) if number not in self._workers]
        nodes = self._nodes() if missing else []
        for number in missing:
            taken = Counter(worker.node.id for worker in self._workers.values())
            node = max(nodes, key=lambda node: node.memory / (taken[node.id] + 1))
            there = NodeAffinitySchedulingStrategy(node.id, soft=False)
            actor = self._actor_class.options(scheduling_strategy=there).remote()
            self._workers[number] = _Worker(actor, node)

    def hold(self, makers: Sequence[MakeState]) -> AskAll:
        self.prepare(len(makers))
        while self._released:
            key = self._released.pop()
            for worker in self._workers.values():
                worker.actor.forget.remote(key)
        states = _States(next(self._keys), makers)
        weakref.finalize(states, self._released.append, states.key)
        return lambda request: self._ask(states, request)

    def close(self) -> None:
        while self._workers and ray.is_initialized():
            ray.kill(self._workers.popitem()[1].actor)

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
        sent = [self._send(states, number) for number in range(len(states.makers))]
        try:
            return list(ray.get(sent))
        except RayError:
            return [self._receive(states, number, call) for number, call in enumerate(sent)]

    def _send(self, states: _States, number: int) -> Any:
        worker = self._workers[number]
        if states.homes.get(number) is worker:
            return worker.actor.ask.remote(states.key, states.requests[-1])
        states.homes[number] = worker
        sharing = sum(other.node.id == worker.node.id for other in self._workers.values())
        threads, build = max(worker.node.cores // sharing, 1), shipping.identity()
        make = states.makers[number]
        return worker.actor.make.remote(build, states.key, make, threads, states.requests)

    def _receive(self, states: _States, number: int, call: Any) -> bytes:
        for tries in count(1):
            try:
                answer: bytes = ray.get(call)
                break
            except RayTaskError as error:
                raise unwrap(error) from None
            except RayError as error:
                if tries == _TRIES:
                    raise IsotokError(
                        f"A worker that holds words was lost {tries} times: {first_line(error)}. "
                        "If nodes are running out of memory, add some and raise run.learn_shards, "
                        "or set max_distinct_words. With run.work_dir, the next run resumes."
                    ) from None
            if tries == 1:
                self._progress.note("A worker was lost. What it held is being rebuilt.")
            ray.kill(self._workers.pop(number).actor)
            self.prepare(number + 1)
            call = self._send(states, number)
        return answer
