"""Sorted runs: word tables in canonical order, which are stored and merged a chunk at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from isotok.common.stopping import interruptible
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable


def chunks_of(table: WordTable, nbytes: int) -> Iterator[WordTable]:
    """Cut a table into slices of about `nbytes` each. No slice is empty."""
    rows, offsets = range(len(table)), table.words.offsets
    cuts = {
        bisect_left(rows, size, key=lambda row: offsets[row] - offsets[0] + 16 * row)
        for size in range(0, table.nbytes, nbytes)
    }
    for start, stop in interruptible(pairwise(sorted({*cuts, len(table)}))):
        yield table.slice(start, stop)


def merge_runs(runs: Iterable[Iterator[WordTable]]) -> Iterator[WordTable]:
    """Interleave canonical runs that share no word, holding two chunks of each at most."""
    cursors = [_Cursor(run) for run in runs]
    while cursors := [cursor for cursor in cursors if cursor.top_up()]:
        # Whatever is still unread comes after the earliest of the last rows in hand.
        bound = min(_rank(cursor.held, len(cursor.held) - 1) for cursor in cursors)
        yield WordTable.merge([cursor.take_through(bound) for cursor in cursors])


def _concatenate(tables: Sequence[WordTable]) -> WordTable:
    counts = np.concatenate([np.empty(0, np.uint64), *(table.counts for table in tables)])
    return WordTable(Strings.concat([table.words for table in tables]), counts)


def _rank(table: WordTable, row: int) -> tuple[int, bytes]:
    return -int(table.counts[row]), table.words[row]


class _Cursor:
    def __init__(self, chunks: Iterator[WordTable]) -> None:
        self.held = _concatenate([])
        self._chunks = chunks
        self._low_water = 0

    def top_up(self) -> bool:
        """Load the next chunk once half of the last is taken. Returns whether rows are left."""
        if len(self.held) <= self._low_water and (chunk := next(self._chunks, None)):
            self._low_water = len(chunk) // 2
            self.held = _concatenate([self.held, chunk])
        return len(self.held) > 0

    def take_through(self, bound: tuple[int, bytes]) -> WordTable:
        held = self.held
        cut = bisect_right(range(len(held)), bound, key=partial(_rank, held))
        self.held = held.slice(cut, len(held))
        return held.slice(0, cut)
