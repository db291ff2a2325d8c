"""`Counts`: the result of counting."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.common import machine
from isotok.common.frozen import frozen
from isotok.corpus import ReadReport
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import GroupId, Mixture
from isotok.engine import BlockRef
from isotok.errors import InputError

_MOST_NEEDED_PER_BYTE = 32
"""Bytes of memory that learning may need for each byte of word counts.

BPE needs up to 11, and three times that with parity.
"""


@contextmanager
def overflow_errors() -> Iterator[None]:
    """Turn the overflow of a 64-bit count into an error that names the remedy."""
    try:
        yield
    except OverflowError as error:
        raise InputError(
            f"The counts are too large ({error}). Lower the weights, or the numbers in the "
            "corpus's tables of counts."
        ) from None


@frozen
class Counts:
    """The total count of every word. The executor holds the blocks, so it must still be open."""

    sums: list[BlockRef[WordBlock]]
    """The unweighted counts, by source and group. No word is in two blocks."""
    size: TableSize
    """The size of `sums`. A word counts once for each group, so no word table is larger."""
    sums_of_hashes: Counter[GroupId]
    """For each group, the sum of each word's hash times its count."""
    mixture: Mixture
    reports: list[ReadReport]
    """What was read from each source."""
    memory: int
    """The bytes that this process may use for words and models."""

    def evict(self) -> None:
        """Move the sums to disk if learning may need their memory. They can still be read."""
        if self.size.nbytes * _MOST_NEEDED_PER_BYTE > self.memory:
            for block in self.sums:
                block.evict()
            machine.release_freed_memory()
