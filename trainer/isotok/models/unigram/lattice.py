"""A set of pieces laid over the words, and the sums over all ways to cut them."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen
from isotok.common.strings import offsets_of
from isotok.models.unigram import threads
from isotok.models.unigram.flat_words import FlatWords
from isotok.models.unigram.seeds import Substrings


@frozen
class Lattice:
    """The pieces that occur at each position of the words.

    Piece 0 is a word break. The alphabet follows, and then the longer pieces in byte order.
    """

    longest: NDArray[np.uint32]
    """The longest piece at each position. All other pieces at a position are its prefixes."""
    starts: NDArray[np.int64]
    weights: NDArray[np.int64]
    symbol_count: int
    prefixes: NDArray[np.uint32]
    """For each piece, its longest prefix that is also a piece."""
    lengths: NDArray[np.uint32]
    examples: NDArray[np.uint32]
    """For each piece of two symbols or more, one position at which it occurs."""

    @classmethod
    def of(
        cls, text: FlatWords, symbol_count: int, seeds: Substrings, positions: NDArray[np.uint32]
    ) -> Lattice:
        """The lattice of the seeds. It overwrites `text.symbols`, to halve the memory."""
        prefixes = _core.mark_longest(
            text.symbols, positions, symbol_count, seeds.first, seeds.last
        )
        lengths = np.append(np.ones(symbol_count, np.uint32), seeds.lengths)
        examples = positions[seeds.first]
        return cls(
            text.symbols, text.starts, text.weights, symbol_count, prefixes, lengths, examples
        )

    @property
    def learned(self) -> int:
        return len(self.examples)

    def expected_counts(
        self, probabilities: NDArray[np.float64], pool: Executor
    ) -> NDArray[np.int64]:
        """How often each piece is used, on average over the cuts, in units of the weights."""
        pieces = _core.UnigramPieces(self.prefixes, self.lengths, probabilities)
        expect = partial(pieces.expect, self.longest)
        return threads.sum_over_words(expect, self.starts, self.weights, len(self.lengths), pool)

    def split_sizes(self, scores: NDArray[np.int64], pool: Executor) -> NDArray[np.uint32]:
        """The number of parts in the best cut of each learned piece into shorter ones."""
        pieces = _core.UnigramPieces(self.prefixes, self.lengths, np.ones(len(scores)))

        def split(span: tuple[int, int]) -> NDArray[np.uint32]:
            start, stop = span
            first = self.symbol_count + start
            return pieces.split_sizes(self.longest, first, self.examples[start:stop], scores)

        bounds = offsets_of(self.lengths[self.symbol_count :].astype(np.int64))
        return np.concatenate(list(pool.map(split, threads.spans(bounds))))

    def keep(self, kept: NDArray[np.bool_], pool: Executor) -> Lattice:
        """The lattice of only these pieces, which must include all symbols."""
        heir = np.where(kept, np.arange(len(kept), dtype=np.uint32), self.prefixes)
        while not kept[heir].all():
            heir = heir[heir]
        renumbered = (np.cumsum(kept, dtype=np.uint32) - 1)[heir]
        longest = np.empty_like(self.longest)

        def renumber(start: int) -> None:
            part = slice(start, start + threads.SYMBOLS_PER_TASK)
            renumbered.take(self.longest[part], out=longest[part], mode="clip")

        list(pool.map(renumber, range(0, len(longest), threads.SYMBOLS_PER_TASK)))
        return replace(
            self,
            longest=longest,
            prefixes=renumbered[self.prefixes[kept]],
            lengths=self.lengths[kept],
            examples=self.examples[kept[self.symbol_count :]],
        )

    def pieces_with(self, symbols: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the learned pieces that hold any of the marked symbols."""
        first = np.arange(len(self.lengths))
        while len(longer := np.flatnonzero(first >= self.symbol_count)):
            first[longer] = self.prefixes[first[longer]]
        starts_with, found = symbols[first], np.zeros(len(first), np.bool_)
        pieces, place = np.arange(self.symbol_count, len(first)), 0
        while len(pieces := pieces[self.lengths[pieces] > place]):
            positions = self.examples[pieces - self.symbol_count] + place
            found[pieces] |= starts_with[self.longest[positions]]
            place += 1
        return found

    def symbols_of(self, piece: int) -> list[int]:
        """The symbols that a learned piece consists of."""
        start = self.examples[piece - self.symbol_count]
        found: list[int] = self.longest[start : start + self.lengths[piece]].tolist()
        for place, symbol in enumerate(found):
            while symbol >= self.symbol_count:
                symbol = int(self.prefixes[symbol])
            found[place] = symbol
        return found
