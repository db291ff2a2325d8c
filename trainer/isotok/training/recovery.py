"""Refuses a word table that cannot be learned from, and saves the counts of a run that fails."""

from __future__ import annotations

import math
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from isotok import models, storage
from isotok.common import machine
from isotok.config import Config
from isotok.counting import Counts, overflow_errors
from isotok.counting.counts_writer import write_counts_file
from isotok.counting.word_blocks import TableSize
from isotok.dataset import DataConfig, Dataset
from isotok.engine import Executor
from isotok.errors import ConfigError, IsotokError
from isotok.models import Options
from isotok.models.tables import Table
from isotok.word_table import TablePlan

if TYPE_CHECKING:
    from isotok.word_table.table_shards import Sharding

MemoryNeeded = Callable[[int, int], float]
"""The bytes that learning takes for so many words and bytes; infinite past the learner's limit."""


def memory_needed(options: Options, size: TableSize) -> float:
    """The bytes that it takes to gather a table, which holds it twice, and to learn from it."""
    return max(models.memory_needed(options, size.words, size.word_bytes), 2 * size.nbytes)


def options_for(plan: TablePlan, options: Options, config: Config) -> Options:
    """Tell the learner how its table was sampled, and what memory the table leaves for tokens."""
    memory = machine.usable_memory(config.run.memory)
    needed = models.memory_needed(options, plan.size.words, plan.size.word_bytes)
    # Tokens of ordinary length are part of what is needed.
    spare = int(max(memory - needed, memory // 8)) + 500 * options.sizes[-1]
    threshold = plan.weighing.threshold
    return replace(options, characters=plan.characters, threshold=threshold, token_memory=spare)


def table_that_fits(
    plan: TablePlan,
    executor: Executor,
    config: Config,
    memory_needed: MemoryNeeded,
    sharding: Sharding | None = None,
) -> Table:
    """Make the word table, unless it is empty or too large. The error names the remedy."""

    def needed(size: TableSize) -> float:
        # While the table is gathered, it is held twice.
        return max(memory_needed(size.words, size.word_bytes), 2 * size.nbytes)

    memory = sharding.memory if sharding else machine.usable_memory(config.run.memory)
    refuse_too_large(plan, executor, config, needed, memory)
    table = sharding.tables(plan.sums, [plan.weighing])[0] if sharding else plan.gather(executor)
    if not len(table):
        raise no_word_left(plan, config)
    return table


@overflow_errors()
def refuse_too_large(
    plan: TablePlan,
    executor: Executor,
    config: Config,
    needed: Callable[[TableSize], float],
    memory: int,
) -> None:
    """Raise ConfigError if learning needs more than `memory`, with a sample size that does not."""
    if needed(plan.size) <= memory:
        return
    from isotok.word_table.histogram import histograms_of

    histogram = plan.histogram or histograms_of(plan.sums, [plan.weighing], executor)[0]
    size = histogram.size_at(plan.weighing.threshold)
    if needed(size) > memory:
        most = histogram.most_words_that_fit(lambda size: needed(size) <= memory)
        raise ConfigError(too_large(config, size.words, needed(size), memory, most))


def no_word_left(plan: TablePlan, config: Config) -> ConfigError:
    if plan.weighing.threshold > 1:
        message = f"No word is left with max_distinct_words {config.max_distinct_words}. Raise it."
        return config.error(("max_distinct_words",), message)
    return config.error(
        ("min_word_count",),
        f"No word is left with min_word_count {config.min_word_count}. Lower it, or give more "
        "text or more weight.",
    )


@contextmanager
def saved_on_failure(counts: Counts, dataset: Dataset, output: str | None) -> Iterator[None]:
    """Whatever fails inside, the counts are kept, and the error says where they are."""
    try:
        yield
    except IsotokError as error:
        error.args = (f"{error} {_save(counts, dataset, output)}",)
        raise
    except Exception as error:
        # The learner's frames hold its memory, which saving may need.
        traceback.clear_frames(error.__traceback__)
        dataset.progress.warn(_save(counts, dataset, output))
        raise


def too_large(config: Config, words: int, needed: float, memory: int, most: int | None) -> str:
    sample = f"{'Remove compat and set' if config.compat else 'Set'} max_distinct_words: {most}"
    if math.isinf(needed):
        remedy = sample if most else "Set `sample` or `max_bytes`"
        return (
            f"The {words:,} distinct words come to more than the 4 GB that this model takes. "
            f"{remedy}."
        )
    remedy = f"{sample}, or give" if most else "Give"
    return (
        f"Learning from {words:,} distinct words needs about {needed / 1e6:,.1f} MB, and "
        f"{memory / 1e6:,.1f} MB are free for it. {remedy} it more memory (run.memory)."
    )


def _save(counts: Counts, dataset: Dataset, output: str | None) -> str:
    work_dir = dataset.config.run.work_dir
    if work_dir and dataset.size is not None:
        return f"The counts are saved in {work_dir}, where a rerun finds them."
    if dataset.config.is_reread:
        return "No counts were saved: with min_documents, only run.work_dir can keep them."
    try:
        folder = output or tempfile.mkdtemp(prefix="isotok-")
        path = storage.join(folder, f"saved-counts-{dataset.pipeline.fingerprint[-8:]}.parquet")
        if any(file.path == path for file in dataset.corpus.files):
            return f"The counts in {path} are left as they were."
        write_counts_file(counts, dataset, path)
    except (IsotokError, OSError) as error:
        return f"The counts could not be saved. {error}"
    return f"The counts are saved as {path}: give that as the corpus.{_to_change(dataset.config)}"


def _to_change(config: DataConfig) -> str:
    """What else a config needs to train the same from its counts file."""
    advice = ""
    selecting = ("deduplicate", "deduplicate_lines", "holdout")
    if applied := [f"`{key}`" for key in selecting if getattr(config, key)]:
        advice += f" Remove {' and '.join(applied)}, which the counts already reflect."
    if any(source.weight != 1 or source.share or source.balance for source in config.sources):
        advice += (
            " The file holds no weights: in place of every `weight`, `share` and `balance`, give "
            "it a `weight` for each group, as `isotok check` shows them for this config. Or, to "
            "keep the config as it is, set run.work_dir and count again."
        )
    return advice
