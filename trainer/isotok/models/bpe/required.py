"""`required_tokens` in BPE and WordPiece: the first merges are learned from the required words.

They go on until each word is one token. A later merge has a lower priority, so it cannot undo that.
"""

from collections.abc import Callable
from dataclasses import replace

from isotok.common.word_table import WordTable
from isotok.errors import ConfigError
from isotok.models import alphabet
from isotok.models.bpe import rules
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.most_frequent import MostFrequent
from isotok.models.bpe.stages import Stage
from isotok.models.bpe.starts import Start, text_and_place


def add_required(builder: VocabularyBuilder, start: Callable[[], Start]) -> None:
    """Add the required tokens, and the tokens that they are merged from."""
    options, first = builder.options, len(builder.listed)
    words = WordTable.of(dict.fromkeys(options.required, 1))
    if options.extension:
        _add_characters(builder, words)
    until = builder.size + words.word_bytes
    stage = Stage(words, start(), MostFrequent, [], builder.size, until)
    merger = stage.merger(words, builder, is_alone=False)
    merger.index(1)
    # `extend.scripts` and the rule on private tokens limit only what the corpus teaches.
    allowing = rules.of(replace(options, extension=None, private=True))
    while best := merger.pop():
        left, right, _ = best
        text = builder.tokens.text(left) + builder.tokens.text(right)
        if all(rule(text) for rule in allowing):
            builder.merge(left, right, [merger])
    if merger.total > len(words):
        raise _unreachable(builder, stage, words)
    builder.required = frozenset(builder.listed[first:])
    if builder.size > options.sizes[0]:
        key = "extend.add" if options.extension else "vocab_size"
        raise ConfigError(
            f"{key} is too small for required_tokens and the tokens that they are merged from. "
            f"Raise it by at least {builder.size - options.sizes[0]}, or require fewer."
        )


def _add_characters(builder: VocabularyBuilder, words: WordTable) -> None:
    """Add the characters or bytes of the words that the base lacks."""
    options, registered = builder.options, set(builder.names)
    for name in alphabet.unit_counts(words, options.byte_level, options.prefix):
        if name not in registered:
            builder.register(*text_and_place(name, options), name)
        builder.enlist(name)


def _unreachable(builder: VocabularyBuilder, stage: Stage, words: WordTable) -> ConfigError:
    """The error for the first word that is still several tokens."""
    alone = (words.slice(row, row + 1) for row in range(len(words)))
    word = next(one for one in alone if stage.merger(one, builder, is_alone=False).total > 1)
    return ConfigError(
        f"No merges can make {word.words[0].decode()!r} one token: it, or a part that it needs, is "
        "forbidden or is spelled like another token. Remove it from required_tokens."
    )
