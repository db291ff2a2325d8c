"""Pre-tokenizers for which two neighbouring characters decide whether a word ends between them."""

from functools import cached_property

import numpy as np

from isotok import _core
from isotok.text import unicode
from isotok.text.patterns.automaton import Automaton
from isotok.text.patterns.bimachine import Rule
from isotok.text.patterns.tree import OneOf
from isotok.text.spec_values import Behavior, Character
from isotok.text.steps import Gaps, Splitter, Step
from isotok.text.unicode import Ranges, ranges


class Delimiters(Splitter):
    """Splits at the characters of a set, each of which is one delimiter."""

    def __init__(self, members: Ranges, behavior: str) -> None:
        self._members = members
        self._rule = Rule(OneOf(members), behavior)

    @property
    def rules(self) -> list[Rule]:
        return [self._rule]

    @cached_property
    def scanner(self) -> _core.Scanner:
        return Automaton([self._rule]).scanner

    def judge_cuts(self, gaps: Gaps) -> None:
        before, after = unicode.within(self._members, np.stack([gaps.before, gaps.after]))
        gaps.split((before | after) & ~self._rule.joins[before.astype(int), after.astype(int)])


def whitespace_split() -> list[Step]:
    return [Delimiters(ranges("whitespace"), "Removed")]


def whitespace() -> list[Step]:
    return [
        Delimiters(ranges("whitespace_space"), "Removed"),
        Delimiters(ranges("whitespace_word"), "Contiguous"),
    ]


def bert() -> list[Step]:
    return [*whitespace_split(), *punctuation()]


def punctuation(behavior: Behavior = "Isolated") -> list[Step]:
    return [Delimiters(ranges("bert_punctuation"), behavior)]


def digits(individual_digits: bool = False) -> list[Step]:
    return [Delimiters(ranges("numeric"), "Isolated" if individual_digits else "Contiguous")]


def delimiter(delimiter: Character) -> list[Step]:
    return [Delimiters(unicode.only(delimiter), "Removed")]
