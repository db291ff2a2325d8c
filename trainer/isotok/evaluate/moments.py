"""Sums over documents, from which a ratio and its interval follow.

The sums are integers, so no result depends on the order in which documents were added.
"""

from __future__ import annotations

import math
from dataclasses import field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen

_STUDENT = (1.959964, 2.372271, 2.822499, 2.555849, 1.589534, 0.732898)
"""The 97.5th percentile of Student's t, as a series in 1 over the degrees of freedom."""


class Count(IntEnum):
    """What is counted in each document."""

    DOCUMENTS = 0
    BYTES = 1
    CHARACTERS = 2
    WORDS = 3
    TOKENS = 4
    UNKNOWN = 5
    FALLBACK = 6
    LOST = 7
    """1 if the document does not survive a round trip."""
    BASELINE = 8
    """The number of tokens that the baseline tokenizer needs."""
    LOST_WHEN_NORMALIZED = 9
    """1 if a round trip changes more than the normalizer does."""
    LINE_ENDS = 10
    BROKEN_LINE_ENDS = 11
    LETTERS, DIGITS, PUNCTUATION, WHITESPACE = range(12, 16)
    """The number of tokens of each class."""


BY_CLASS = [Count.LETTERS, Count.DIGITS, Count.PUNCTUATION, Count.WHITESPACE]
_WITH_INTERVALS = Count.LETTERS
"""Only the counts before this one get intervals, and so need the sums of their products."""


@frozen
class Moments:
    """The sums of each `Count` over some documents, and the sums of their products."""

    sums: NDArray[np.object_] = field(default_factory=lambda: np.zeros(len(Count), object))
    products: NDArray[np.object_] = field(
        default_factory=lambda: np.zeros((_WITH_INTERVALS, _WITH_INTERVALS), object)
    )
    """For each pair of counts, the sum of their product."""

    @classmethod
    def of(cls, table: NDArray[np.int64], repeats: NDArray[np.uint64] | None = None) -> Moments:
        """Sum a table that has a row for each count and a column for each document."""
        if repeats is None and table.sum() < 2**31:  # No sum of products can overflow.
            paired = table[:_WITH_INTERVALS]
            return cls(table.sum(axis=1).astype(object), (paired @ paired.T).astype(object))
        exact = table.astype(object)
        repeated = exact if repeats is None else exact * repeats.astype(object)
        return cls(repeated.sum(axis=1), repeated[:_WITH_INTERVALS] @ exact[:_WITH_INTERVALS].T)

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.sums + other.sums, self.products + other.products)

    def __getitem__(self, count: Count) -> int:
        return int(self.sums[count])

    def weighted(self, factor: int) -> Moments:
        """Multiply each document's counts by `factor`. A document remains one observation."""
        return Moments(self.sums * factor, self.products * factor**2)

    def margin(self, part: Count, whole: Count) -> float | None:
        """Half the ratio's 95% interval, by the delta method, with documents as the random draws.

        A few long documents may hold most of the text, so the degrees of freedom come from Kish's
        effective number of documents. With fewer than two, there is no interval.
        """
        y, x, products = self[part], self[whole], self.products
        if not x or (documents := x**2 / products[whole, whole]) < 2:
            return None
        # The sum of the squared residuals, y - ratio * x, times x squared.
        scatter = (
            products[part, part] * x**2
            - 2 * products[part, whole] * x * y
            + products[whole, whole] * y**2
        )
        freedom = documents - 1
        student = sum(term / freedom**power for power, term in enumerate(_STUDENT))
        return float(student * math.sqrt(scatter / x**4 * documents / freedom))
