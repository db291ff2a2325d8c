"""Merges sorted runs of words that need not fit in memory together."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from isotok.counting.tasks import slice_of
from isotok.strings import Strings
from isotok.words import WordTable


def merge_runs(runs: Iterable[Iterator[WordTable]]) -> Iterator[WordTable]:
    """Interleave canonical runs that share no word, holding two chunks of each at most."""
    cursors = [_Cursor(run) for run in runs]
    while cursors := [cursor for cursor in cursors if cursor.top_up()]:
        # Whatever is still unread comes after the earliest of the last rows in hand.
        bound = min(_rank(cursor.held, len(cursor.held) - 1) for cursor in cursors)
        yield WordTable.merge([cursor.take_through(bound) for cursor in cursors])


def concatenate(tables: Sequence[WordTable]) -> WordTable:
    counts = np.concatenate([np.empty(0, np.uint64), *(table.counts for table in tables)])
    return WordTable(Strings.concat([table.words for table in tables]), counts)


def _rank(table: WordTable, row: int) -> tuple[int, bytes]:
    return -int(table.counts[row]), table.words[row]


class _Cursor:
    def __init__(self, chunks: Iterator[WordTable]) -> None:
        self.held = concatenate([])
        self._chunks = chunks
        self._low_water = 0

    def top_up(self) -> bool:
        """Read on before running dry, or each round would give only a few rows."""
        if len(self.held) <= self._low_water and (chunk := next(self._chunks, None)):
            self._low_water = len(chunk) // 2
            self.held = concatenate([self.held, chunk])
        return len(self.held) > 0

    def take_through(self, bound: tuple[int, bytes]) -> WordTable:
        held = self.held
        cut = bisect_right(range(len(held)), bound, key=partial(_rank, held))
        self.held = slice_of(held, cut, len(held))
        return slice_of(held, 0, cut)
