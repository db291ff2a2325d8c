"""Byte-pair encoding, and WordPiece, which is the same with a prefix and no list of merges."""

import math

from isotok.models.bpe import extension, growth, parity, plain, superwords
from isotok.models.options import Extension, Options, Parity, Superwords, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]:
    match options.method:
        case None:
            return plain.learn(table, options, progress)
        case Extension():
            return extension.learn(table, options, options.method, progress)
        case Superwords():
            return superwords.learn(table, options, options.method, progress)
        case Parity():
            return parity.learn(table, options, options.method, progress)


def memory_needed(options: Options, words: int, word_bytes: int) -> float:
    """The table, a slot and up to two positions for each symbol, and each token with its pairs."""
    symbols = word_bytes + words
    if symbols > growth.MOST_SYMBOLS:
        return math.inf
    slot = 2 if options.sizes[-1] < 2**16 else 4
    needed = word_bytes + 16 * words + (slot + 8) * symbols + 1500 * min(options.sizes[-1], symbols)
    # Each group has a table and a merger of its own, which keeps even the rarest pair.
    return 3 * needed if isinstance(options.method, Parity) else needed
