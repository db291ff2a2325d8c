"""Learning a vocabulary from a word table."""

import math

from isotok.models.advice import review
from isotok.models.bpe.resuming import Checkpoint
from isotok.models.learners import LEARNERS
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.tables import Table
from isotok.progress import Progress, warn

__all__ = ["Groups", "Options", "Vocabulary", "learn", "memory_needed"]


def learn(
    table: Table,
    options: Options,
    progress: Progress,
    groups: Groups | None = None,
    checkpoint: Checkpoint | None = None,
) -> list[Vocabulary]:
    """Learn a vocabulary for each size, and warn of any that looks wrong.

    Each vocabulary is the same as if its size were learned alone. The caller has checked
    `memory_needed`, and gives `groups` if the options ask for parity.
    """
    if LEARNERS[options.learner].merges:
        # Only BPE takes a checkpoint. Like every learner, it is imported late for start-up's sake.
        from isotok.models.bpe import learner, parity

        vocabularies = learner.learn(table, options, progress, groups, checkpoint)
        parity.report_turns(vocabularies[-1].turns, options, progress)
    else:
        vocabularies = LEARNERS[options.learner].load().learn(table, options, progress, groups)
    for warning in review(vocabularies[-1], options, groups, table.unit):
        warn(warning)
    return vocabularies


def memory_needed(options: Options, words: int, word_bytes: int) -> float:
    """The estimated bytes of memory to learn from a table with so many words and bytes.

    The estimate is infinite for a table that the learner cannot take on any machine.
    """
    learner = LEARNERS[options.learner]
    if learner.max_symbols and words + word_bytes > learner.max_symbols:
        return math.inf
    return learner.load().memory_needed(options, words, word_bytes)
