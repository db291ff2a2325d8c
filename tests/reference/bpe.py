"""BPE by its definition: count every pair afresh, merge the best, repeat.

A symbol is (raw text, continues a word, ends a word); None stands where a character was left out.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
_STAND_INS = iter(range(256, 512))
BYTE_SPELLINGS = [chr(byte if byte in _PRINTABLE else next(_STAND_INS)) for byte in range(256)]


def pair_counts(words):
    counts = Counter()
    for symbols, count in words:
        for left, right in pairwise(symbols):
            if left and right:
                counts[left, right] += count
    return counts


def joined(left, right):
    return left[0] + right[0], left[1], right[2]


def merged(symbols, pair):
    result, at = [], 0
    while at < len(symbols):
        is_pair = tuple(symbols[at : at + 2]) == pair
        result.append(joined(*pair) if is_pair else symbols[at])
        at += 1 + is_pair
    return result


def tie_order(symbol):
    text, continues, ends = symbol
    return text, ends, continues


@dataclass
class Bpe:
    given_tokens: tuple = ()
    byte_level: bool = False
    byte_fallback: bool = False
    prefix: str = ""
    suffix: str = ""
    min_frequency: int = 0
    max_token_length: int | None = None
    limit_alphabet: int | None = None
    allows: object = lambda text: True
    tokens: list = field(default_factory=list)
    pairs: list = field(default_factory=list)

    @property
    def merges(self):
        return [(self.spell(left), self.spell(right)) for left, right in self.pairs]

    def spell(self, symbol):
        text, continues, ends = symbol
        spelled = "".join(BYTE_SPELLINGS[b] for b in text) if self.byte_level else text.decode()
        return self.prefix * continues + spelled + self.suffix * ends

    def units(self, word):
        return (
            [bytes([b]) for b in word] if self.byte_level else [c.encode() for c in word.decode()]
        )

    def symbols(self, word):
        units = self.units(word)
        return [
            (unit, bool(self.prefix) and at > 0, bool(self.suffix) and at == len(units) - 1)
            for at, unit in enumerate(units)
        ]

    def enlist(self, spelling):
        if spelling not in self.tokens and spelling not in self.given_tokens:
            self.tokens.append(spelling)

    def start(self, counts):
        """List the alphabet for these word counts, and return the words as symbols."""
        seen = Counter()
        for word, count in counts.items():
            for unit in self.units(word):
                seen[unit] += count
        alphabet = sorted(sorted(seen, key=lambda u: (-seen[u], u))[: self.limit_alphabet])
        forms = {symbol for word in counts for symbol in self.symbols(word)}
        if self.byte_level:
            alphabet = [bytes([byte]) for byte in range(256)]
            marks = [(c, e) for c in (False, bool(self.prefix)) for e in (False, bool(self.suffix))]
            forms = {(unit, *mark) for unit in alphabet for mark in marks}
        for byte in range(256 if self.byte_fallback else 0):
            self.enlist(f"<0x{byte:02X}>")
        for unit in alphabet:
            self.enlist(self.spell((unit, False, False)))
        for form in sorted(forms, key=tie_order):
            if form[0] in alphabet:
                self.enlist(self.spell(form))
        return [
            ([symbol if symbol[0] in alphabet else None for symbol in self.symbols(word)], count)
            for word, count in counts.items()
        ]

    def best(self, words):
        """The pair to merge next, or None."""
        counts = pair_counts(words)
        for pair in sorted(counts, key=lambda p: (-counts[p], tie_order(p[0]), tie_order(p[1]))):
            symbol = joined(*pair)
            is_free = self.spell(symbol) not in (*self.given_tokens, *self.tokens)
            is_short = len(self.units(symbol[0])) <= (self.max_token_length or 2**32)
            is_frequent = counts[pair] >= self.min_frequency
            if is_free and is_short and is_frequent and self.allows(symbol[0]):
                return pair
        return None

    def merge(self, pair, *tables):
        self.pairs.append(pair)
        self.tokens.append(self.spell(joined(*pair)))
        for words in tables:
            words[:] = [(merged(symbols, pair), count) for symbols, count in words]

    def has_room(self, size):
        return len(self.given_tokens) + len(self.tokens) < size

    def grow(self, words, size):
        while self.has_room(size) and (pair := self.best(words)):
            self.merge(pair, words)
        return self

    def train(self, counts, size):
        return self.grow(self.start(counts), size)
