"""Splits in a row as one step, which reads the text once and copies no words."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from isotok import _core
from isotok.text.patterns.automaton import Automaton
from isotok.text.steps import Gaps, Splitter, Step


class SplitChain(Splitter):
    """Several splitters, and the automaton that does the work of them all."""

    def __init__(self, splitters: Sequence[Splitter], automaton: Automaton) -> None:
        self._splitters = splitters
        self._automaton = automaton

    @cached_property
    def scanner(self) -> _core.Scanner:
        if self._automaton.needs_fallback:
            return self._automaton.with_fallback(filter(None, (s.scanner for s in self._splitters)))
        return self._automaton.scanner

    @cached_property
    def on_regex(self) -> list[Step]:
        return [part for splitter in self._splitters for part in splitter.on_regex]

    def judge_cuts(self, gaps: Gaps) -> None:
        gaps.split(self._automaton.splits_between(gaps.before, gaps.after))
        for splitter in self._splitters:
            splitter.judge_cuts(gaps)


def chained(steps: Sequence[Step]) -> list[Step]:
    """The same steps, with neighbouring splitters joined where one automaton can run them."""
    result: list[Step] = []
    for _, group in groupby(steps, lambda step: isinstance(step, Splitter)):
        neighbours = list(group)
        result += _joined([step for step in neighbours if isinstance(step, Splitter)]) or neighbours
    return result


def _joined(splitters: Sequence[Splitter]) -> Sequence[Splitter]:
    """Join as many of the last splitters as possible. They have the most words to hand on."""
    for start in range(len(splitters) - 1):
        last = splitters[start:]
        if all(splitter.rules for splitter in last):
            rules = (rule for splitter in last for rule in splitter.rules)
            automaton = Automaton.of(*rules)
            if automaton and (not automaton.needs_fallback or all(s.scanner for s in last)):
                return [*splitters[:start], SplitChain(last, automaton)]
    return splitters
