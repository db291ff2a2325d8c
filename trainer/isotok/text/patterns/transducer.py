"""Finite-state transducers, which read one symbol and write one output at each step."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

MOST_STATES = 1024

Table = NDArray[np.int32]
T = TypeVar("T", bound=Hashable)


class NotCompilableError(Exception):
    """The split has no automaton, or only one that is too large."""


class Numbering(Generic[T]):
    """Numbers distinct values in the order in which they are first seen."""

    def __init__(self) -> None:
        self.values: list[T] = []
        self._numbers: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        number = self._numbers.setdefault(value, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number

    def of_each(self, values: Iterable[T]) -> list[int]:
        numbers = self._numbers
        return [numbers[value] if value in numbers else self(value) for value in values]


class Transducer(NamedTuple):
    """Both tables have a row for each state and a column for each symbol. State 0 is the first."""

    targets: Table
    outputs: Table

    @staticmethod
    def explore(
        start: T,
        row_of: Callable[[T], tuple[Iterable[T], Sequence[int]]],
        most_states: int = MOST_STATES,
    ) -> Transducer:
        """The transducer of all states that `start` leads to.

        `row_of` gives a state's next state for each symbol, and its output for each symbol.
        """
        states = Numbering[T]()
        states(start)
        targets, outputs = [], []
        for state in states.values:  # The list grows as new states are found.
            following, written = row_of(state)
            targets.append(states.of_each(following))
            outputs.append(written)
            if len(states.values) > min(most_states, MOST_STATES):
                raise NotCompilableError
        return Transducer(np.array(targets, np.int32), np.array(outputs, np.int32))

    def minimized(self) -> Transducer:
        """The same transducer, with one state for all states that no input can tell apart."""
        groups, firsts = distinct_rows(self.outputs)
        while True:
            count = len(firsts)
            groups, firsts = distinct_rows(np.column_stack([groups, groups[self.targets]]))
            if len(firsts) == count:
                return Transducer(groups[self.targets[firsts]], self.outputs[firsts])


def distinct_rows(table: Table) -> tuple[Table, Table]:
    """A number for each row that only equal rows share, and the first row with each number."""
    seen: dict[bytes, int] = {}
    numbers = np.array([seen.setdefault(row, len(seen)) for row in rows_as_bytes(table)], np.int32)
    return numbers, np.unique(numbers, return_index=True)[1].astype(np.int32)


def rows_as_bytes(table: NDArray[np.integer]) -> list[bytes]:
    content, width = table.tobytes(), table.shape[1] * table.itemsize
    return [content[start : start + width] for start in range(0, len(content), width)]
