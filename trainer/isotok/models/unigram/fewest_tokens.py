"""`objective: fewest_tokens`: start from BPE, and swap its tokens for later ones that save more.

A word is cut into as few pieces as can be, as in PathPiece (arXiv 2402.18376). The scores make any
Unigram encoder do the same.
"""

from concurrent.futures import Executor
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from isotok.common.byte_level import FALLBACK_TOKENS, unspell
from isotok.common.word_table import WordTable
from isotok.models.bpe import learner as merging
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.unigram.estimate import log
from isotok.models.unigram.learner import MAX_LENGTH
from isotok.models.unigram.required import RequiredPieces
from isotok.models.unigram.seeds import highest
from isotok.models.unigram.shortest_cuts import ShortestCuts
from isotok.models.unigram.symbols import SymbolTable
from isotok.models.unigram.threads import SYMBOLS_PER_TASK, open_pool
from isotok.progress import Progress

CANDIDATES_PER_TOKEN = 8
GROWTH_PERCENT = (25, 15, 10, 5)
"""How many pieces each round adds, in percent of the budget. It then drops as many."""
LOSS_WEIGHT = 8
"""A piece is worth its uses plus this many times its loss. Two pieces that can stand in for each
other both have no loss, and the uses tell which of them to keep."""

TOKEN_COST = 256
"""Subtracted from every score, so that the fewest tokens win and probability only settles ties."""
SCORE_UNIT = 16
"""Scores are multiples of 1 / SCORE_UNIT, so that 32-bit floats add thousands of them exactly."""


def learn(
    table: WordTable, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    """Learn a vocabulary for each size, the same as if that size were learned alone."""
    symbols = SymbolTable(table, options)
    pieces = RequiredPieces(options, symbols)
    budgets = [pieces.budget(size) for size in options.sizes]
    from_bpe = merging.learn(table, _for_candidates(options), progress, None)
    vocabularies, required = [], frozenset(pieces.names)
    with open_pool(options.threads) as pool:
        for budget, bpe in zip(budgets, from_bpe, strict=True):
            fixed, merged = bpe.tokens[: symbols.fixed], bpe.tokens[symbols.fixed :]
            candidates = [token for token in merged if len(token) <= MAX_LENGTH]
            candidates.sort(key=lambda piece: piece not in required)
            uses = _choose(table, options, symbols.symbols, candidates, budget, pool, progress)
            learned = list(filter(uses.__contains__, candidates))
            learned.sort(key=lambda piece: (piece not in required, -uses[piece]))
            vocabularies.append(replace(_scored(fixed + learned, uses), required=required))
    return vocabularies


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """The estimated bytes of memory for BPE or for swapping pieces, whichever needs more."""
    bpe = _for_candidates(options)
    candidates = min(bpe.sizes[-1], word_bytes)
    busy = min(options.threads, word_bytes // SYMBOLS_PER_TASK + 1)
    buffers = 16 * candidates + 32 * (word_bytes // max(words, 1))
    swapping = 5 * word_bytes + 48 * words + 1500 * candidates + busy * buffers
    return max(merging.memory_needed(bpe, words, word_bytes), swapping)


def _for_candidates(options: Options) -> Options:
    """The options for the BPE run that finds the candidates. Its rules on tokens still apply."""
    sizes = tuple(CANDIDATES_PER_TOKEN * size for size in options.sizes)
    return replace(options, learner="bpe", sizes=sizes)


def _choose(
    table: WordTable,
    options: Options,
    symbols: list[str],
    candidates: list[str],
    budget: int,
    pool: Executor,
    progress: Progress,
) -> dict[str, float]:
    """Choose `budget` of the candidates. Returns the uses of each of them, and of each symbol."""
    pieces = symbols + sorted(candidates, key=len)
    with progress.stage("Finding pieces"):
        raw = [(unspell(p) or b"") if options.byte_level else p.encode() for p in pieces]
        cuts = ShortestCuts(table, raw, pool)
    first = {*symbols, *candidates[:budget]}
    kept = np.array([piece in first for piece in pieces])
    required = set(options.required_names)
    is_required = np.array([piece in required for piece in pieces])
    with progress.stage("Swapping pieces", len(GROWTH_PERCENT), "rounds") as advance:
        for percent in GROWTH_PERCENT:
            gains = cuts.gains(kept)
            added = highest(gains, budget * percent // 100 + 1) & (gains > 0)
            kept |= added
            # Losses change as pieces go, so they are found again for the last third.
            for size in (budget + int(added.sum()) // 3, budget) if added.any() else ():
                uses, losses = cuts.tally(kept)
                worth = (LOSS_WEIGHT * losses + uses)[len(symbols) :]
                worth[is_required[kept][len(symbols) :]] = np.iinfo(np.int64).max
                kept[np.flatnonzero(kept)[len(symbols) :]] = highest(worth, size)
            advance(1)
        counts = cuts.tally(kept).uses / cuts.unit
    return dict(zip(compress(pieces, kept.tolist()), counts.tolist(), strict=True))


def _scored(tokens: list[str], uses: dict[str, float]) -> Vocabulary:
    """The vocabulary with a score for each token. Tokens that `uses` lacks are fallback bytes."""
    counts: NDArray[np.float64] = np.array(list(uses.values())) + 0.5
    logs = log(counts / np.cumsum(counts)[-1])  # Unlike `sum`, this adds in a fixed order.
    values = np.rint(logs * SCORE_UNIT) / SCORE_UNIT - TOKEN_COST
    scores = dict(zip(uses, values.tolist(), strict=True))
    # `tokenizers` matches "<0x41>" in a text like any piece. Its six characters must score better.
    fallback = len(FALLBACK_TOKENS[0]) * min(scores.values()) - 1
    return Vocabulary(tokens, scores=[scores.get(token, fallback) for token in tokens])
