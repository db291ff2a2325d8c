"""Columns of whole numbers that are nearly all small, such as the counts and lengths of words."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_LARGE = 255


class SmallNumbers(NamedTuple):
    """A column at one byte for each number. The numbers from 255 up are listed apart, in order."""

    capped: NDArray[np.uint8]
    large: NDArray[Any]

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> Self:
        capped = np.minimum(numbers, _LARGE, np.empty(len(numbers), np.uint8), casting="unsafe")
        return cls(capped, numbers[capped == _LARGE])

    def widened(self) -> NDArray[Any]:
        """The column as it was given to `of`."""
        numbers = self.capped.astype(self.large.dtype)
        numbers[self.capped == _LARGE] = self.large
        return numbers
