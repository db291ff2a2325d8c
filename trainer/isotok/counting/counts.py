"""The summed words, and the word tables that are made of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from isotok import _core
from isotok.corpus import ReadReport
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.mixture import GroupId, Mixture
from isotok.engine import BlockRef, Executor
from isotok.errors import InputError
from isotok.words import WordTable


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

    def table(self, executor: Executor, min_word_count: int = 1) -> WordTable:
        """The weighted words that are frequent enough, in canonical order."""
        return self._gather(executor, self.mixture.factors, min_word_count)

    def tables_by_group(self, executor: Executor, min_word_count: int = 1) -> dict[str, WordTable]:
        """A table for each group. A source that has no groups is one, under its name."""
        groups: dict[str, dict[GroupId, int]] = {}
        for key, group in self.mixture.parts.items():
            if group.factor:
                groups.setdefault(group.name, {})[key] = group.factor
        return {n: self._gather(executor, groups[n], min_word_count) for n in sorted(groups)}

    def evict(self) -> None:
        """Free the memory that the sums take in this process. They can still be read."""
        for block in self.sums:
            block.evict()

    @overflow_errors()
    def _gather(
        self, executor: Executor, factors: Mapping[GroupId, int], min_word_count: int
    ) -> WordTable:
        least = min_word_count * self.mixture.unit if min_word_count > 1 else 1
        tables = executor.map(partial(_weigh_and_sort, factors, least), self.sums)
        return WordTable.merge(list(tables), self.mixture.unit)


def weigh(factors: Mapping[GroupId, int], least: int, block: BlockRef[WordBlock]) -> WordTable:
    """Mix the groups of fully summed words, and drop those counted less than `least`."""
    sums = block.load().tables
    if [factors.get(key) for key in sums] == [1]:
        (table,) = sums.values()
    else:
        counter = _core.Counter()
        for key, part in sums.items():
            if factors.get(key):
                counter.add(part.words, part.counts, factors[key])
        table = WordTable.drain(counter)[0]
    return table.filter(table.counts >= least)


def _weigh_and_sort(
    factors: Mapping[GroupId, int], least: int, block: BlockRef[WordBlock]
) -> WordTable:
    return weigh(factors, least, block).canonical()
