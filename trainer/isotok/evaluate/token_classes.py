"""What the tokens of a text hold: their class, and the line ends that lie inside them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.evaluate.moments import BY_CLASS
from isotok.text import unicode
from isotok.tokenizer.bulk import Column
from isotok.tokenizer_file.token_graph import TokenGraph

_LETTERS, _DIGITS, _PUNCTUATION, _WHITESPACE = range(len(BY_CLASS))


class TokenClasses:
    """The facts of each token of one tokenizer, by id."""

    def __init__(self, graph: TokenGraph) -> None:
        meanings = graph.meanings
        self._bytes = Strings.of([meanings.get(id, b"") for id in range(graph.file.size)])
        self._classes = _core.classify_tokens(self._bytes, _classes_of_characters())
        self._line_ends = _core.count_in_text(self._bytes)[2::3].copy()

    def count(self, column: Column) -> NDArray[np.int64]:
        """The number of tokens, with a row for each class and a column for each document."""
        counts = _core.count_by_class(self._bytes, self._classes, _classes_of_characters(), *column)
        return counts.reshape(-1, len(BY_CLASS)).T

    def broken_line_ends(self, column: Column) -> NDArray[np.int64]:
        """The number of each document's line ends that lie inside a token."""
        return _core.sum_by_document(self._line_ends, *column)


@cache
def _classes_of_characters() -> NDArray[np.uint8]:
    classes = np.full(unicode.CODE_POINTS, _PUNCTUATION, np.uint8)
    sets = {"L": _LETTERS, "M": _LETTERS, "N": _DIGITS, "White_Space": _WHITESPACE}
    for name, number in sets.items():
        for first, last in unicode.ranges(name).tolist():
            classes[first : last + 1] = number
    return classes
