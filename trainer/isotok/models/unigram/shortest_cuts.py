"""Pieces laid over the words, and what each piece saves in the shortest cuts."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.models.unigram import threads

_TOTAL_WEIGHT_BITS = 56
"""The bits of the total weight. Small multiples of a piece's totals then fit in 63 bits."""


class PieceTotals(NamedTuple):
    """The uses and the loss of each piece, in units of the word weights."""

    uses: NDArray[np.int64]
    losses: NDArray[np.int64]
    """The extra tokens that a word would need without one use of the piece, summed over uses."""


class ShortestCuts:
    """Cuts words into the fewest pieces, for any subset of the given pieces.

    The first of `pieces` must be empty, and each piece must come after its prefixes.
    """

    def __init__(self, table: WordTable, pieces: Sequence[bytes], pool: Executor) -> None:
        self._pool = pool
        self._starts = table.words.offsets - table.words.offsets[0]
        most_bytes = table.checksum() * int(table.words.lengths.max(initial=0))
        shift = max(most_bytes.bit_length() - _TOTAL_WEIGHT_BITS, 0)
        self._weights = np.maximum(table.counts >> shift, 1).view(np.int64)
        self.unit = table.unit / 2**shift
        """The weight of one occurrence."""

        column = Strings.of(pieces)
        matcher = pool.submit(_core.PieceMatcher, column).result()
        self._longest = self._match(matcher, table.words)
        self._lengths = np.maximum(column.lengths, 1).astype(np.uint32)
        heads = Strings.of(piece[:-1] for piece in pieces)
        at_start = np.append(self._match(matcher, heads), np.uint32(0))[heads.offsets[:-1]]
        self._prefixes = np.where(heads.lengths > 0, at_start, np.uint32(0))

    def _match(self, matcher: _core.PieceMatcher, words: Strings) -> NDArray[np.uint32]:
        starts = words.offsets - words.offsets[0]
        longest = np.empty(starts[-1], np.uint32)

        def match(span: tuple[int, int]) -> None:
            matcher.match_longest(words.slice(*span), longest[starts[span[0]] : starts[span[1]]])

        list(self._pool.map(match, threads.spans(starts)))
        return longest

    def tally(self, kept: NDArray[np.bool_]) -> PieceTotals:
        """The totals of each kept piece. The empty piece and all single characters must be kept."""
        totals = self._sum(self._cuts(kept).add_losses, 2 * int(kept.sum()))
        return PieceTotals(totals[0::2], totals[1::2])

    def gains(self, kept: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each piece, the tokens that a use would save, summed over its occurrences."""
        return self._sum(self._cuts(kept).add_gains, len(kept))

    def _cuts(self, kept: NDArray[np.bool_]) -> _core.ShortestCuts:
        return _core.ShortestCuts(self._prefixes, self._lengths, kept.view(np.uint8))

    def _sum(self, add: Callable[..., None], size: int) -> NDArray[np.int64]:
        add_words = partial(add, self._longest)
        return threads.sum_over_words(add_words, self._starts, self._weights, size, self._pool)
