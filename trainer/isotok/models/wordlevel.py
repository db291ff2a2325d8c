"""WordLevel: the most frequent words."""

import heapq
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from isotok.common.byte_level import spell
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.models import alphabet
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.private import is_public
from isotok.models.tables import Table, map_chunks
from isotok.progress import Progress

_ROWS_AT_ONCE = 1 << 14


class _Word(NamedTuple):
    uses: int
    key: bytes
    """The bytes by which words of equal count are ordered."""
    token: str


def learn(
    table: Table, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    budgets = [alphabet.budget(options, size, 0) for size in options.sizes]
    rank = options.sizes[-1]
    while True:
        # Only the words down to some rank are fetched, and more if too few of them can be tokens.
        least = table.count_at(rank) if rank < len(table) else 0
        best = map_chunks(partial(_best, options, max(least, options.least_count(table))), table)
        ranked = heapq.merge(*best, key=lambda word: (-word.uses, word.key))
        chosen = list(islice(ranked, budgets[-1]))
        if len(chosen) == budgets[-1] or not least:
            break
        rank *= 4
    tokens = [word.token for word in chosen]
    # Above the threshold a word's count is exact, so only words at it were chosen by chance.
    at_threshold = chosen and chosen[-1].uses <= options.threshold
    least_counts: dict[str | None, int] = {None: options.threshold} if at_threshold else {}
    return [Vocabulary(tokens[:budget], least_counts=least_counts) for budget in budgets]


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    return word_bytes + 16 * words + 200 * min(words, options.sizes[-1])


def _best(options: Options, least: int, chunk: WordTable) -> list[_Word]:
    """The chunk's best candidates, in order, among the words counted at least `least` times."""
    frequent = chunk.filter(chunk.counts >= least).canonical()
    return list(islice(_candidates(frequent, options), options.sizes[-1]))


def _candidates(table: WordTable, options: Options) -> Iterator[_Word]:
    as_bytes = options.byte_level
    if as_bytes and options.huggingface:
        # `tokenizers` breaks ties by a token's name, not by the bytes that it stands for.
        table = WordTable(Strings.of(map(spell, table.words)), table.counts).canonical()
        as_bytes = False
    taken = set(options.given_tokens)
    limit = options.max_token_length
    allows = options.forbidden.rule() if options.forbidden else None
    for start in range(0, len(table), _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, len(table))
        counts = table.counts[start:stop].tolist()
        for word, count in zip(table.words.slice(start, stop), counts, strict=True):
            token = spell(word) if as_bytes else word.decode()
            fits = token not in taken and (limit is None or len(token) <= limit)
            if fits and (allows is None or allows(word)) and (options.private or is_public(word)):
                yield _Word(count, word, token)
