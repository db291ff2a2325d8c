"""Chooses whether a word table is gathered, or else how many table shards hold it."""

import sys

from isotok import models
from isotok.common import machine
from isotok.counting.word_blocks import TableSize
from isotok.dataset import Dataset
from isotok.engine.workers import Workers
from isotok.models.learners import LEARNERS
from isotok.models.tables import MOST_SYMBOLS
from isotok.word_table.table_shards import Sharding, fewest_shards, memory_of_shards


def choose_sharding(
    size: TableSize, options: models.Options, dataset: Dataset, workers: Workers
) -> Sharding | None:
    """How to shard the table, or None to gather it in this process.

    Gathering is quicker whenever the table shards would be on this machine anyway.
    """
    run = dataset.config.run
    if options.learner == "wordlevel":
        is_gathered = 4 * size.nbytes <= machine.usable_memory(run.memory)
    else:
        fits_in_one = run.learn_shards == "auto" and size.words + size.word_bytes <= MOST_SYMBOLS
        is_gathered = not LEARNERS[options.learner].merges or (fits_in_one and workers.are_here)
    if is_gathered:
        return None
    if options.learner == "wordlevel":
        # WordLevel fetches only the top words of each chunk, so no table is too large for it.
        return Sharding(1, sys.maxsize, dataset.executor, workers)
    count, memories = fewest_shards(size.nbytes), sorted(workers.memories(), reverse=True)
    needed = models.memory_needed(options, size.words, size.word_bytes)
    if run.learn_shards == "auto":
        counts = range(count, max(count, 2 * len(memories)) + 1)
        totals = {n: needed + memory_of_shards(n, options, size.word_bytes) for n in counts}
        fitting = (n for n in counts if sum(memory * n // totals[n] for memory in memories) >= n)
        count = next(fitting, max(count, len(memories)))
    else:
        count = max(count, run.learn_shards)
    return Sharding(count, sum(memories[:count]), dataset.executor, workers)
