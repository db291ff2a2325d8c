"""UnicodeScripts: a word ends where the script changes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from isotok.text import unicode
from isotok.text.pieces import Characters, Pieces
from isotok.text.steps import Gaps, Splitter, split_before

_ANY = 0
"""Spaces and unknown characters join the word before them, and are dropped if there is none."""


class UnicodeScripts(Splitter):
    is_native = False

    def apply(self, pieces: Pieces) -> Pieces:
        characters = Characters(pieces.texts)
        scripts = _scripts()[characters.codes]
        known = np.flatnonzero(scripts != _ANY)
        changes = np.diff(scripts[known], prepend=_ANY) != 0
        starts_word = np.zeros(len(scripts), np.bool_)
        starts_word[known] = changes | (np.diff(characters.parents[known], prepend=-1) != 0)
        return split_before(starts_word, characters, pieces)

    def cross(self, gaps: Gaps) -> None:
        before, after = _scripts()[gaps.before], _scripts()[gaps.after]
        gaps.pending &= (before != _ANY) & (after != _ANY)
        gaps.split(before != after)


@cache
def _scripts() -> NDArray[np.int16]:
    table = np.full(unicode.CODE_POINTS, _ANY, np.int16)
    for number, bounds in enumerate(unicode.table("split_scripts"), 1):
        unicode.paint(table, unicode.as_ranges(bounds), number)
    return table
