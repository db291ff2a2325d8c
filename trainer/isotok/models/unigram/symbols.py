"""The alphabet as the numbers that the learner works on, and pieces back to tokens."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS
from isotok.common.word_table import WordTable
from isotok.models import alphabet, private
from isotok.models.options import Options, Vocabulary
from isotok.models.unigram.estimate import SCORE_UNIT, Estimate
from isotok.models.unigram.lattice import Lattice


class SymbolTable:
    def __init__(self, table: WordTable, options: Options) -> None:
        if options.byte_level:
            self.codes = list(range(256))
            characters = list(ALPHABET)
        else:
            characters = alphabet.choose(table, options)
            self.codes = [ord(character) for character in characters]
        self.symbols = ["", *characters]
        self._unit, self._options = table.unit, options
        self.taken = {*options.given_tokens, *(FALLBACK_TOKENS if options.byte_fallback else ())}
        self._fallback = [
            token
            for token in FALLBACK_TOKENS
            if options.byte_fallback and token not in options.given_tokens
        ]
        self._listed = [
            n for n, symbol in enumerate(self.symbols) if n and symbol not in self.taken
        ]

    @property
    def fixed(self) -> int:
        """The number of tokens that are neither learned nor given."""
        return len(self._fallback) + len(self._listed)

    def allowed(self, lattice: Lattice) -> NDArray[np.bool_]:
        """Mark the pieces that may be tokens. A forbidden, private or taken piece may not."""
        number = {symbol: n for n, symbol in enumerate(self.symbols)}
        allowed = np.ones(len(lattice.lengths), np.bool_)
        learned = range(lattice.symbol_count, len(allowed))
        for token in self.taken:
            symbols = [number.get(character, 0) for character in token]
            place = bisect_left(learned, symbols, key=lattice.symbols_of)
            if place < len(learned) and lattice.symbols_of(learned[place]) == symbols:
                allowed[learned[place]] = False
        byte_level = self._options.byte_level
        raw = [b"", *(bytes([c]) if byte_level else chr(c).encode() for c in self.codes)]

        def apply(rule: Callable[[bytes], bool], pieces: Iterable[int]) -> None:
            for piece in pieces:
                allowed[piece] &= rule(b"".join(raw[s] for s in lattice.symbols_of(piece)))

        if forbidden := self._options.forbidden:
            apply(forbidden.rule(), learned)
        if not self._options.private:
            marked, dotted = (
                lattice.pieces_with(np.array([text in among for text in raw]))
                for among in (private.MARKS, {b"."})
            )
            doubtful = marked & (dotted | (lattice.lengths >= private.SHORTEST_KEY))
            required = set(self._options.required)
            apply(
                lambda text: private.is_public(text) or text in required, np.flatnonzero(doubtful)
            )
        return allowed

    def vocabulary(self, estimate: Estimate) -> Vocabulary:
        lattice, scores = estimate.lattice, estimate.scores()
        first = lattice.symbol_count
        learned = (first + np.argsort(-scores[first:], kind="stable")).tolist()
        tokens = [self.symbols[symbol] for symbol in self._listed]
        tokens += ["".join(self.symbols[s] for s in lattice.symbols_of(p)) for p in learned]
        values = scores[self._listed + learned].tolist()
        # `tokenizers` matches "<0x41>" in a text like any piece, and would decode it as "A". Its
        # six characters must always score better.
        fallback = len(FALLBACK_TOKENS[0]) * min(values, default=0) - SCORE_UNIT
        values = [fallback] * len(self._fallback) + values
        # A few pieces end up almost unused on any table, so the rarest tenth is passed over.
        uses = np.quantile(estimate.counts[first:], 0.1) / estimate.unit if learned else 0
        return Vocabulary(
            self._fallback + tokens,
            scores=[value / SCORE_UNIT for value in values],
            least_counts={None: int(uses * self._unit)},
        )
