"""Builds the word table: plan it, check the budget, and then gather it or shard it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from isotok.common import machine
from isotok.common.frozen import frozen_value
from isotok.config import Config, Recipe
from isotok.corpus import Corpus
from isotok.counting import Counts, overflow_errors
from isotok.dataset import Dataset
from isotok.engine import Executor, open_workers
from isotok.errors import ConfigError
from isotok.models import Groups, Options
from isotok.models.learners import LEARNERS
from isotok.models.tables import Table, TableInParts
from isotok.word_table import budget
from isotok.word_table.parity import parity_groups
from isotok.word_table.planning import TablePlan, plan_table
from isotok.word_table.sharding import choose_sharding
from isotok.word_table.table_shards import Sharding


@frozen_value
class LearnerInput:
    """A word table, with all else that a learner takes."""

    table: Table
    fingerprint: str
    groups: Groups | None
    """The tables that `parity` needs."""
    options: Options
    sharding: Sharding | None


@contextmanager
def open_table(
    recipe: Recipe, dataset: Dataset, counts: Counts, parallel_text: Corpus | None
) -> Iterator[LearnerInput]:
    """Build the word table. The workers that hold its table shards live until the block ends.

    Raises ConfigError if the table is empty or exceeds the memory budget.
    """
    config, executor, progress = recipe.config, dataset.executor, dataset.progress
    plan = plan_table(counts, dataset, config, recipe.byte_level)
    options = recipe.options(threads=machine.threads(config.run.workers))
    options = replace(options, characters=plan.characters, threshold=plan.weighing.threshold)
    options = budget.with_token_memory(options, plan.size, config)
    with open_workers(executor, config.run, progress) as workers, overflow_errors():
        sharding = choose_sharding(plan.size, options, dataset, workers)
        with progress.stage("Sorting"):
            budget.require_fit(plan, options, sharding, executor, config)
            table = _table(plan, options, sharding, executor)
            if not len(table):
                raise _no_word_left(plan, config)
            fingerprint = _fingerprint(plan, table)
            groups = parity_groups(config, counts, dataset, parallel_text, sharding)
            counts.evict()  # Learning needs the memory.
        yield LearnerInput(table, fingerprint, groups, options, sharding)


def _table(
    plan: TablePlan, options: Options, sharding: Sharding | None, executor: Executor
) -> Table:
    if sharding:
        return sharding.tables(plan.sums, [plan.weighing])[0]
    if LEARNERS[options.learner].merges:
        return TableInParts(partial(plan.parts, executor), plan.weighing.unit)
    return plan.gather(executor, canonical=options.learner != "wordlevel")


def _fingerprint(plan: TablePlan, table: Table) -> str:
    return plan.fingerprint or table.fingerprint()


def _no_word_left(plan: TablePlan, config: Config) -> ConfigError:
    if plan.weighing.threshold > 1:
        message = f"No word is left with max_distinct_words {config.max_distinct_words}. Raise it."
        return config.error(("max_distinct_words",), message)
    return config.error(
        ("min_word_count",),
        f"No word is left with min_word_count {config.min_word_count}. Lower it, or give more "
        "text or more weight.",
    )
