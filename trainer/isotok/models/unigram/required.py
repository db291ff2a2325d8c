"""`required_tokens` in Unigram: pieces that pruning keeps, and that beat their other cuts."""

from bisect import bisect_left
from dataclasses import replace

from isotok.errors import ConfigError
from isotok.models import alphabet
from isotok.models.options import Options, Vocabulary
from isotok.models.unigram.estimate import SCORE_UNIT
from isotok.models.unigram.extension import best_cut
from isotok.models.unigram.lattice import Lattice
from isotok.models.unigram.symbols import SymbolTable


class RequiredPieces:
    def __init__(self, options: Options, symbols: SymbolTable) -> None:
        self._options, self._symbols = options, symbols
        self.names = [name for name in options.required_names if len(name) > 1]
        """The required pieces. Single characters are symbols already."""
        for name in sorted(symbols.taken.intersection(self.names)):
            message = f"{name!r} is spelled like another token. Remove it from required_tokens."
            raise ConfigError(message)

    def budget(self, size: int) -> int:
        """How many pieces a vocabulary of this size may learn, the required ones included."""
        budget = alphabet.budget(self._options, size, self._symbols.fixed)
        if budget < len(self.names):
            raise ConfigError(
                "vocab_size is too small for required_tokens. Raise it by at least "
                f"{len(self.names) - budget}, or require fewer."
            )
        return budget

    def among(self, lattice: Lattice) -> list[int]:
        """The numbers of the lattice's pieces that are required."""
        number = {symbol: n for n, symbol in enumerate(self._symbols.symbols)}
        learned, found = range(lattice.symbol_count, len(lattice.lengths)), []
        for name in self.names:
            symbols = [number[character] for character in name]
            place = bisect_left(learned, symbols, key=lattice.symbols_of)
            found += [p for p in learned[place : place + 1] if lattice.symbols_of(p) == symbols]
        return found

    def added_to(self, vocabulary: Vocabulary) -> Vocabulary:
        """The vocabulary with the required pieces after the symbols, each beating its other cuts.

        A piece that the vocabulary lacks starts at the lowest score of a symbol.
        """
        if not self.names:
            return vocabulary
        scores = dict(zip(vocabulary.tokens, vocabulary.scores or (), strict=True))
        lowest = min(score for token, score in scores.items() if len(token) == 1)
        for name in sorted(self.names, key=len):
            own = scores.pop(name, lowest)
            scores[name] = max(own, best_cut(name, scores) + 1 / SCORE_UNIT)
        scores = dict.fromkeys(vocabulary.tokens[: self._symbols.fixed] + self.names, 0.0) | scores
        required = frozenset(self.names)
        return replace(vocabulary, tokens=[*scores], scores=[*scores.values()], required=required)
