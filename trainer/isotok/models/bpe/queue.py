"""Pairs from best to worst, without paying for the many that will never be reached."""

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.models.options import Options

# With n = 32,768 tokens learned from text of t symbols, the last pair merged counted t / (30 n) on
# prose and t / (110 n) on code. A floor that proves too high costs time, never the result.
_FLOOR_DIVISOR = 160
_FLOOR_STEP = 8
_REPEATED = 2  # Most pairs occur once, so those wait until no other is left.


def least_count(options: Options, unit: int) -> int:
    return max(1, options.min_frequency * unit)


class PairQueue:
    def __init__(
        self,
        merger: _core.Merger,
        least: int,
        expected_tokens: int,
        whole: bool = False,
        enough: int = 0,
    ) -> None:
        """With `whole`, all pairs are indexed at once. `enough` is a floor that is not too high."""
        self.merger = merger
        self._least = least
        guess = merger.total // (_FLOOR_DIVISOR * max(expected_tokens, 1))
        # Far below the guess, it would cost too much memory.
        if enough > max(guess // _FLOOR_STEP, _REPEATED):
            guess = enough
        self._floor = least if whole else max(least, guess, _REPEATED)
        self._index()

    def pop(self) -> tuple[int, int, int] | None:
        """The best pair and its count. One that was passed over may come up again."""
        while (best := self.merger.pop()) is None and self._lower_floor():
            pass
        return best

    def merge_best(self, order: _core.TieOrder, most: int) -> NDArray[np.uint32]:
        """Merge up to so many pairs, each the best at its turn. None are left if this is empty."""
        while not len(pairs := self.merger.merge_best(order, most, _core.CONTINUES)):
            if not self._lower_floor():
                break
        return pairs.reshape(-1, 2)

    def _lower_floor(self) -> bool:
        if self._floor == self._least:
            return False
        lower = max(self._floor // _FLOOR_STEP, min(self._floor - 1, _REPEATED))
        self._floor = max(self._least, lower)
        self._index()
        return True

    def _index(self) -> None:
        self.merger.index(min(self._floor, 2**64 - 1))
