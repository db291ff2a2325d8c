"""WordLevel: the most frequent words."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from isotok.byte_level import spell
from isotok.models import alphabet
from isotok.models.options import Groups, Options, Vocabulary
from isotok.progress import Progress
from isotok.strings import Strings
from isotok.words import WordTable

_ROWS_AT_ONCE = 1 << 14


def learn(
    table: WordTable, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    rooms = [alphabet.room(options, size, 0) for size in options.sizes]
    tokens = list(islice(_candidates(table, options), rooms[-1]))
    return [Vocabulary(tokens[:room]) for room in rooms]


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    return word_bytes + 16 * words + 200 * min(words, options.sizes[-1])


def _candidates(table: WordTable, options: Options) -> Iterator[str]:
    as_bytes = options.byte_level
    if as_bytes and options.huggingface:
        # `tokenizers` breaks ties by a token's name, not by the bytes that it stands for.
        table = WordTable(Strings.of(map(spell, table.words)), table.counts, table.unit).canonical()
        as_bytes = False
    taken = set(options.given_tokens)
    limit = options.max_token_length
    frequent = int(np.count_nonzero(table.counts >= options.min_frequency * table.unit))
    for start in range(0, frequent, _ROWS_AT_ONCE):
        for word in table.words.slice(start, min(start + _ROWS_AT_ONCE, frequent)):
            token = spell(word) if as_bytes else word.decode()
            if token not in taken and (limit is None or len(token) <= limit):
                yield token
