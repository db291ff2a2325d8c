"""FixedLength: words of so many characters."""

import numpy as np

from isotok.text.pieces import Characters, Pieces
from isotok.text.steps import Gaps, Splitter, split_before


class FixedLength(Splitter):
    is_native = False

    def __init__(self, length: int) -> None:
        self._length = length

    def apply(self, pieces: Pieces) -> Pieces:
        characters = Characters(pieces.texts)
        firsts = characters.offsets[characters.parents]
        starts_word = (np.arange(len(firsts)) - firsts) % self._length == 0
        return split_before(starts_word, characters, pieces)

    def cross(self, gaps: Gaps) -> None:
        gaps.split(np.full(len(gaps.before), self._length == 1))
        gaps.pending[:] = False
