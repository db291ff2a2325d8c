"""Picks evenly spaced files or shards, so that a short read stands for a whole corpus."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import Generic, TypeVar

from isotok.corpus.planning import Corpus
from isotok.corpus.shards import Shard
from isotok.storage import File

T = TypeVar("T")


class EvenSample(Generic[T]):
    """Lays items end to end, marks every multiple of `spacing`, and keeps the items with a mark.

    Items arrive one at a time, so the sample can be taken from a stream of unknown length.
    """

    def __init__(self, spacing: Fraction | int = 1, start: int = 0) -> None:
        self._spacing, self._end = Fraction(spacing), start
        self._kept: list[tuple[T, range]] = []

    def add(self, item: T, length: int = 1) -> None:
        span = range(self._end, self._end + length)
        self._end = span.stop
        if self._marks(span):
            self._kept.append((item, span))

    def thin(self) -> None:
        """Double the spacing, which drops about half of the items."""
        self._spacing *= 2
        self._kept = [(item, span) for item, span in self._kept if self._marks(span)]

    def items(self) -> list[T]:
        return [item for item, _ in self._kept]

    def places(self) -> list[tuple[T, int, int]]:
        """Each item that is kept, with its start and its number of marks."""
        return [(item, span.start, self._marks(span)) for item, span in self._kept]

    def _marks(self, span: range) -> int:
        return ceil(span.stop / self._spacing) - ceil(span.start / self._spacing)


def shards_of(corpus: Corpus, source: int, files: Sequence[File], size: int) -> list[Shard]:
    """The shards of some files of one source. No other file is opened."""
    sources = corpus.sources[source : source + 1]
    listings = (replace(corpus.listings[source], files=list(files)),)
    return list(replace(corpus, sources=sources, listings=listings).shards(size))
