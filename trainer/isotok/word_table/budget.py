"""Checks that learning from a word table fits the memory budget, and names a sample that does."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from isotok import models
from isotok.common import machine
from isotok.config import Config
from isotok.counting.word_blocks import TableSize
from isotok.engine import Executor
from isotok.errors import ConfigError
from isotok.models.learners import LEARNERS
from isotok.word_table.histogram import histograms_of
from isotok.word_table.planning import TablePlan
from isotok.word_table.table_shards import Sharding, memory_of_shards


def memory_needed(options: models.Options, size: TableSize) -> float:
    """The bytes needed to gather a table and learn from it. Infinite past the learner's limit."""
    return _peak(partial(models.memory_needed, options), size)


def _peak(to_learn: Callable[[int, int], float], size: TableSize) -> float:
    # While the table is weighed or sorted, it may be held twice.
    return max(to_learn(size.words, size.word_bytes), 2 * size.nbytes)


def with_token_memory(options: models.Options, size: TableSize, config: Config) -> models.Options:
    """The options, with the memory that a table of this size leaves for the tokens' text."""
    memory = machine.learning_memory(config.run.memory)
    needed = models.memory_needed(options, size.words, size.word_bytes)
    # Tokens of ordinary length are part of what is needed.
    spare = int(max(memory - needed, memory // 8)) + 500 * options.sizes[-1]
    return replace(options, token_memory=spare)


def require_fit(
    plan: TablePlan,
    options: models.Options,
    sharding: Sharding | None,
    executor: Executor,
    config: Config,
) -> None:
    """Raise ConfigError if learning would exceed the budget."""
    if sharding:
        needed = partial(_peak, sharding.memory_needed(options, plan.sums, plan.size))
        memory = sharding.memory
    else:
        needed, memory = partial(memory_needed, options), machine.learning_memory(config.run.memory)
    if needed(plan.size) <= memory:
        return
    # The plan's size may be only an upper bound.
    histogram = plan.histogram or histograms_of(plan.sums, [plan.weighing], executor)[0]
    size = histogram.size_at(plan.weighing.threshold)
    if needed(size) > memory:
        most = histogram.most_words_that_fit(lambda size: needed(size) <= memory)
        raise ConfigError(too_large(config, options, size, needed, memory, most))


def memory_of_asked_shards(config: Config, options: models.Options, size: TableSize) -> int:
    """The bytes that a number in `run.learn_shards` adds."""
    count = config.run.learn_shards
    if count == "auto" or not LEARNERS[options.learner].merges:
        return 0
    return memory_of_shards(count, options, size.word_bytes)


def too_large(
    config: Config,
    options: models.Options,
    size: TableSize,
    needed: Callable[[TableSize], float],
    memory: int,
    most: int | None,
) -> str:
    """The message for a table over budget. `most` is a `max_distinct_words` that would fit."""
    remedy = f"{'Remove compat and set' if config.compat else 'Set'} max_distinct_words: {most}"
    if math.isinf(needed(size)):
        return (
            f"The {size.words:,} distinct words exceed the 4 GiB that this model takes. "
            f"{remedy if most else 'Set `sample` or `max_bytes`'}."
        )
    # A sample with fewer bytes than there are tokens could not fill the vocabulary.
    smallest = TableSize(1, min(options.sizes[-1], size.word_bytes))
    if needed(size) - memory_of_asked_shards(config, options, size) <= memory:
        remedy = "Remove run.learn_shards"
    elif needed(smallest) - memory_of_asked_shards(config, options, smallest) > memory:
        remedy = "" if options.extension else "Lower vocab_size"
    elif needed(smallest) > memory:
        remedy = "Remove run.learn_shards"
    elif not most:
        remedy = ""
    return (
        f"Learning from {size.words:,} distinct words needs about {needed(size) / 1e6:,.1f} MB, "
        f"and {memory / 1e6:,.1f} MB are free for it. "
        f"{f'{remedy}, or give' if remedy else 'Give'} it more memory (run.memory)."
    )
