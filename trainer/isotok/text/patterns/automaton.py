"""A sequence of splits as the tables that core/scan/automaton.hpp defines and runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.bimachine import DROPPED, STARTS, Bimachine, Rule
from isotok.text.patterns.long_runs import Limits, without_large_counts
from isotok.text.patterns.transducer import NotCompilableError, Transducer
from isotok.text.patterns.tree import OneOf, walk
from isotok.text.unicode import Codes, Flags

PORTABLE_VARIABLE = "ISOTOK_PORTABLE"
"""Set this environment variable to 1 to do without vector instructions."""

_MOST_CLASSES = 63
_CONTINUATION, _WIDE, _ROW_START = 0x80, 0x81, 0x81 + _MOST_CLASSES
_BEGINS, _ENDS = 0x80, 0x01
_NO_NOTE = 255
"""The note for a byte that continues a character. The forward transducer steps over it."""


def uses_vectors() -> bool:
    return os.environ.get(PORTABLE_VARIABLE) != "1"


class Automaton:
    """Splits that are applied in turn, compiled into one scanner."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._limits: Limits = []
        rules = [r._replace(tree=without_large_counts(r.tree, self._limits)) for r in rules]
        nodes = (node for rule in rules for node in walk(rule.tree))
        alphabet = Alphabet(node.members for node in nodes if isinstance(node, OneOf))
        if len(alphabet.examples) > _MOST_CLASSES:
            raise NotCompilableError
        self._machine = backward, forward = Bimachine.of(rules, alphabet)
        if forward.targets.shape[1] > _NO_NOTE:
            raise NotCompilableError
        self._classes = alphabet.classes.astype(np.uint8)
        self._drops_text = bool((forward.outputs & DROPPED).any())
        self._backward = _backward_table(backward, self._classes)
        self._forward = _forward_table(forward, self._drops_text)
        self._scanners: dict[bool, _core.Scanner] = {}

    @staticmethod
    @lru_cache(maxsize=16)
    def of(*rules: Rule) -> Automaton | None:
        """The automaton for these splits, or None if they have none of a practical size."""
        try:
            return Automaton(rules)
        except NotCompilableError:
            return None

    @property
    def scanner(self) -> _core.Scanner:
        """The scanner, which is right for all texts if `needs_fallback` is false."""
        if (vector := uses_vectors()) not in self._scanners:
            self._scanners[vector] = _core.automaton_scanner(
                self._classes, self._backward, self._forward, self._drops_text, vector
            )
        return self._scanners[vector]

    @property
    def needs_fallback(self) -> bool:
        """Whether the splits have large counts, which the automaton leaves out."""
        return bool(self._limits)

    def with_fallback(self, exact: Iterable[_core.Scanner]) -> _core.Scanner:
        """A scanner that applies the `exact` ones in turn to a text that has a long run."""
        limits = [(members.ravel().tolist(), length) for members, length in self._limits]
        return _core.LongRunScanner(self.scanner, reduce(_core.ScannerPair, exact), limits)

    def splits_between(self, before: Codes, after: Codes) -> Flags:
        """Whether a word is sure to end between two characters, and a cut there changes none."""
        if self.needs_fallback:
            return np.zeros(len(before), np.bool_)
        return self._safe_cuts[self._classes[before], self._classes[after]]

    @cached_property
    def _safe_cuts(self) -> Flags:
        return self._machine.safe_cuts()


def _backward_table(backward: Transducer, classes: NDArray[np.uint8]) -> NDArray[np.uint32]:
    entries, table = backward.targets * 256 + backward.outputs, _idle_table(backward, _NO_NOTE)
    inside, starting = entries[:, ::2], entries[:, 1::2]
    table[:, :_CONTINUATION] = inside[:, classes[:_CONTINUATION]]
    table[:, _WIDE : _WIDE + inside.shape[1]] = inside
    table[:, _ROW_START : _ROW_START + inside.shape[1]] = starting
    return table.ravel()


def _forward_table(forward: Transducer, drops_text: bool) -> NDArray[np.uint32]:
    targets, outputs = forward.targets.tolist(), forward.outputs.tolist()

    def row_of(state: tuple[int, bool]) -> tuple[list[tuple[int, bool]], list[int]]:
        """The state gains whether a word is open, which the next start must then end."""
        own, is_open = state
        ends = _ENDS if is_open else 0
        following, marks = [], []
        for target, output in zip(targets[own], outputs[own], strict=True):
            starts, is_kept = output & STARTS, not output & DROPPED
            following.append((target, drops_text and is_kept if starts else is_open))
            marks.append(ends | (_BEGINS if is_kept else 0) if starts else 0)
        return following, marks

    marking = Transducer.explore((0, False), row_of)
    table = _idle_table(marking, 0)
    table[:, : marking.targets.shape[1]] = marking.targets * 256 + marking.outputs
    return table.ravel()


def _idle_table(transducer: Transducer, output: int) -> NDArray[np.uint32]:
    """A table in which every byte leaves the state as it is."""
    states = np.arange(len(transducer.targets), dtype=np.uint32)
    return np.repeat(states[:, None] * np.uint32(256) + np.uint32(output), 256, axis=1)
