"""The classes of characters that a pattern can tell apart."""

from collections.abc import Iterable

import numpy as np

from isotok.text import unicode
from isotok.text.unicode import Codes, Flags, Ranges


class Alphabet:
    """Two characters share a class if each of the given sets holds both or neither."""

    def __init__(self, sets: Iterable[Ranges]) -> None:
        distinct = list({members.tobytes(): members for members in sets}.values())
        rows = np.concatenate([unicode.EVERYTHING, *distinct])
        starts = np.unique(np.append(rows[:, 0], rows[:, 1] + 1))[:-1]
        labels = np.zeros(len(starts), np.int64)
        for members in distinct:
            labels = np.unique(labels * 2 + unicode.within(members, starts), return_inverse=True)[1]
        self.examples: Codes = starts[np.unique(labels, return_index=True)[1]]
        """One character of each class."""
        self.classes = np.repeat(
            labels.astype(np.uint16), np.diff(starts, append=unicode.CODE_POINTS)
        )
        """The class of each code point."""

    def classes_in(self, members: Ranges) -> Flags:
        return unicode.within(members, self.examples)
