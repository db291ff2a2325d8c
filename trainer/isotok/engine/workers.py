"""Stateful workers: they keep something in memory, and answer requests about it.

Sharded BPE needs them, because a pure task keeps nothing between rounds. A worker's state must
depend only on how it was made and on the requests so far, so that a lost state can be rebuilt.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from isotok import _core
from isotok.common import machine
from isotok.config.run import Run

Answer = Callable[[bytes], bytes]
MakeState = Callable[[int], Answer]
"""Builds a state, given the number of threads it may use. It must be picklable."""
AskAll = Callable[[bytes], list[bytes]]
"""Sends one request to every state, and returns their answers in order."""


class Workers(ABC):
    rounds = 0
    """How many times the states were asked."""

    @property
    @abstractmethod
    def are_here(self) -> bool:
        """Whether the workers can only be on this machine."""

    @abstractmethod
    def memories(self) -> list[int]:
        """The bytes that each machine has for states."""

    def prepare(self, count: int) -> None:  # noqa: B027
        """Say early how many workers will be needed, if they are slow to start."""

    def places(self, count: int) -> list[str]:
        """The machine of each of so many workers, or nothing if all are in this process."""
        return []

    @abstractmethod
    def hold(self, makers: Sequence[MakeState]) -> AskAll:
        """Build one state for each maker. The states live as long as the returned function."""

    @abstractmethod
    def close(self) -> None: ...


class StatePool:
    """Threads of this process that make states, and put a request to several at once."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._stop = _core.StopFlag()
        self._pool = ThreadPoolExecutor(threads, "isotok", self._stop.watch)

    def hold(self, makers: Sequence[MakeState]) -> AskAll:
        threads = max(self._threads // len(makers), 1)
        states = list(self._pool.map(lambda make: make(threads), makers))
        if len(states) == 1:  # Waking a thread takes longer than most answers do.
            return lambda request: [states[0](request)]
        return lambda request: list(self._pool.map(lambda answer: answer(request), states))

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)


class ThreadWorkers(Workers):
    def __init__(self, run: Run) -> None:
        self._memory = run.memory
        self._pool = StatePool(machine.threads(run.workers))

    @property
    def are_here(self) -> bool:
        return True

    def memories(self) -> list[int]:
        return [machine.usable_memory(self._memory)]

    def hold(self, makers: Sequence[MakeState]) -> AskAll:
        ask_all = self._pool.hold(makers)

        def ask(request: bytes) -> list[bytes]:
            self.rounds += 1
            return ask_all(request)

        return ask

    def close(self) -> None:
        self._pool.close()
