"""New pieces for a Unigram model whose own pieces and scores are fixed.

The pieces are found as for any extension, by merging neighbours in the words as the base cuts
them. What is particular to Unigram is their scores, which have to fit in with the base's.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.common.word_table import WordTable
from isotok.models.bpe import learner as merging
from isotok.models.options import Options, Vocabulary
from isotok.models.unigram import threads
from isotok.models.unigram.estimate import SCORE_UNIT, log
from isotok.progress import Progress
from isotok.text.model_formats import Model, build_encoder, encode_words

memory_needed = merging.memory_needed


def learn(table: WordTable, options: Options, progress: Progress, base: Model) -> list[Vocabulary]:
    [found] = merging.learn(table, options, progress, None)
    old = dict(base["vocab"])
    with progress.stage("Scoring pieces"):
        least = _reachable(dict.fromkeys(found.tokens, -math.inf), old)
        uses = _uses(table, old | least, options.byte_level)
        estimates = _estimates(uses, np.array(list(old.values()), np.float64))
        scores = _reachable(dict(zip(found.tokens, estimates.tolist(), strict=True)), old)
    return [replace(found, scores=[scores[piece] for piece in found.tokens])]


def _estimates(uses: NDArray[np.uint64], old_scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """A score for each new piece: the log of its uses, shifted to the scale of the old pieces.

    A base may spread its probability over many languages. A plain share of this corpus would then
    be too high, and two new pieces would win against one old piece.
    """
    logs = log(uses.astype(np.float64) + 0.5)
    old_logs, new_logs = logs[: len(old_scores)], logs[len(old_scores) :]
    offsets = (old_scores - old_logs)[uses[: len(old_scores)] > 0]
    # No piece gets more than its share.
    highest = -log(np.array([sum(uses.tolist()) + 1.0]))[0]
    return new_logs + min(highest, np.median(offsets) if len(offsets) else highest)


def _reachable(wanted: Mapping[str, float], old: Mapping[str, float]) -> dict[str, float]:
    """The wanted scores, each raised until its piece beats every other cut of its own text.

    No score is below the base's lowest, since the lowest sets the cost of an unknown character.
    """
    scores, lowest = dict(old), min(old.values())
    for piece in sorted(wanted, key=len):
        # The text "<0x41>" must not become the byte.
        rival = -math.inf if piece in FALLBACK_TOKENS else best_cut(piece, scores)
        score = max(wanted[piece], lowest, rival + 1 / SCORE_UNIT)
        scores[piece] = math.ceil(score * SCORE_UNIT) / SCORE_UNIT
    return {piece: scores[piece] for piece in wanted}


def best_cut(text: str, scores: Mapping[str, float]) -> float:
    """The highest total score of any cut of the text into these pieces."""
    best = [0.0]
    for stop in range(1, len(text) + 1):
        best.append(max(best[at] + scores.get(text[at:stop], -math.inf) for at in range(stop)))
    return best[-1]


def _uses(table: WordTable, scores: Mapping[str, float], byte_level: bool) -> NDArray[np.uint64]:
    """How often the words use each piece."""
    model = {"type": "Unigram", "vocab": list(scores.items()), "unk_id": len(scores)}
    encoder = build_encoder(model, byte_level)
    uses = np.zeros(len(scores) + 1, np.uint64)
    for start, stop in threads.spans(table.words.offsets):
        words = table.words.slice(start, stop)
        ids, first = encode_words(encoder, words)
        np.add.at(uses, ids, np.repeat(table.counts[start:stop], np.diff(first)))
    return uses[:-1]
