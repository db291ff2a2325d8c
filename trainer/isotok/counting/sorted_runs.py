"""Word tables in canonical order that are read a chunk at a time."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from isotok.stopping import interruptible
from isotok.strings import Strings
from isotok.words import WordTable


def chunks_of(table: WordTable, nbytes: int) -> Iterator[WordTable]:
    """Slices of about so many bytes, none of them empty."""
    starts = table.words.offsets[:-1] - table.words.offsets[0] + 16 * np.arange(len(table))
    cuts = starts.searchsorted(np.arange(0, table.nbytes, nbytes))
    for start, stop in interruptible(pairwise(sorted({*cuts.tolist(), len(table)}))):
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
        """Load the next chunk when half of the last is gone, so that rounds stay large."""
        if len(self.held) <= self._low_water and (chunk := next(self._chunks, None)):
            self._low_water = len(chunk) // 2
            self.held = _concatenate([self.held, chunk])
        return len(self.held) > 0

    def take_through(self, bound: tuple[int, bytes]) -> WordTable:
        held = self.held
        cut = bisect_right(range(len(held)), bound, key=partial(_rank, held))
        self.held = held.slice(cut, len(held))
        return held.slice(0, cut)
