"""Byte-pair encoding, and WordPiece, which is the same with a prefix and no list of merges."""

from isotok.models.bpe import extension, parity, plain, superwords
from isotok.models.options import Groups, Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(
    table: WordTable, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    if options.extension:
        return extension.learn(table, options, options.extension, progress)
    if options.superwords:
        return superwords.learn(table, options, options.superwords, progress)
    if options.parity and groups:
        return parity.learn(table, options, options.parity, groups, progress)
    return plain.learn(table, options, progress)


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """The table, a slot and up to two positions for each symbol, and each token with its pairs."""
    symbols = word_bytes + words
    slot = 2 if options.sizes[-1] < 2**16 else 4
    needed = word_bytes + 16 * words + (slot + 8) * symbols + 1500 * min(options.sizes[-1], symbols)
    # Each group has a table and a merger of its own, which keeps even the rarest pair.
    return 3 * needed if options.parity else needed
