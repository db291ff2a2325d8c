"""Columns of whole numbers that are nearly all small, such as the counts and lengths of words."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class SmallNumbers(NamedTuple):
    """A column at one byte for each number. Numbers that need more are listed with their rows."""

    low_bytes: NDArray[np.uint8]
    large_rows: NDArray[np.intp]
    large: NDArray[Any]

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> Self:
        rows = np.flatnonzero(numbers > 255)
        return cls(numbers.astype(np.uint8), rows, numbers[rows])

    def widened(self) -> NDArray[Any]:
        """The column as it was given to `of`."""
        numbers = self.low_bytes.astype(self.large.dtype)
        numbers[self.large_rows] = self.large
        return numbers
