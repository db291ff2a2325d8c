"""Pre-tokenizers for which two neighbouring characters decide whether a word ends between them."""

import numpy as np

from isotok import _core
from isotok.text import unicode
from isotok.text.spec_values import Behavior, Character
from isotok.text.steps import Gaps, Splitter, Step
from isotok.text.unicode import Ranges, ranges

# Whether a word ends, for [other, delimiter] before and [other, delimiter] after.
_BREAKS = {
    "Isolated": [[0, 1], [1, 1]],
    "Removed": [[0, 1], [1, 1]],
    "MergedWithPrevious": [[0, 0], [1, 1]],
    "MergedWithNext": [[0, 1], [0, 1]],
    "Contiguous": [[0, 1], [1, 0]],
}


class Delimiters(Splitter):
    """Splits at the characters of a set, each of which is one delimiter."""

    def __init__(self, members: Ranges, behavior: str) -> None:
        self._members = members
        self._breaks = np.array(_BREAKS[behavior], np.bool_)
        self._scanner = _core.DelimiterScanner(
            members, self._breaks.ravel().tolist(), drops_delimiters=behavior == "Removed"
        )

    @property
    def scanner(self) -> _core.Scanner:
        return self._scanner

    def judge_cuts(self, gaps: Gaps) -> None:
        before, after = unicode.within(self._members, np.stack([gaps.before, gaps.after]))
        gaps.split(self._breaks[before.astype(int), after.astype(int)])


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
