"""The summed words."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from isotok.corpus import ReadReport
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import Mixture
from isotok.engine import BlockRef
from isotok.errors import InputError


@contextmanager
def overflow_errors() -> Iterator[None]:
    try:
        yield
    except OverflowError as error:
        raise InputError(
            f"The counts are too large ({error}). Lower the weights, or the numbers in the "
            "corpus's tables of counts."
        ) from None


@dataclass(frozen=True, eq=False)
class Counts:
    """Usable while the executor that counted them is open."""

    sums: list[BlockRef[WordBlock]]
    """Unweighted, by source and group. No word is in two blocks."""
    size: TableSize
    """Of the sums. A word counts once for each group, so no word table is larger."""
    mixture: Mixture
    reports: list[ReadReport]
    """One for each source."""

    def evict(self) -> None:
        """Free the memory that the sums take in this process. They can still be read."""
        for block in self.sums:
            block.evict()
