"""The summed words."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from isotok.common import machine
from isotok.corpus import ReadReport
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import Mixture
from isotok.engine import BlockRef
from isotok.errors import InputError

_MOST_NEEDED_PER_BYTE = 32  # Of the sums, by learning. BPE takes up to 11, or thrice with parity.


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
    memory: int
    """What this process may use for words and models."""

    def evict(self) -> None:
        """Move the sums to disk if learning may need their memory. They can still be read."""
        if self.size.nbytes * _MOST_NEEDED_PER_BYTE > self.memory:
            for block in self.sums:
                block.evict()
            machine.release_freed_memory()
