"""The whole job: select the documents, count their words, learn, and write the output."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from isotok import counting, models, output_folder, word_table
from isotok.common import machine
from isotok.config import Config, ConfigLike, Recipe, load, resolve
from isotok.corpus import Corpus, counts_file
from isotok.dataset import DataConfig, Dataset, open_dataset
from isotok.engine import open_workers
from isotok.formats import exports
from isotok.output_folder.layout import Files
from isotok.progress import Progress, recording_warnings
from isotok.progress.lines import python_progress
from isotok.training import recovery
from isotok.training.building import build
from isotok.training.merge_checkpoint import merge_checkpoint as checkpointed
from isotok.training.preflight import preflight
from isotok.training.run_record import RunRecord

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer


def train(config: ConfigLike | None = None, **keys: Any) -> "Tokenizer":
    """Train from a path, a mapping or a `Config`, changed by `keys`. Gives the largest size."""
    from isotok.tokenizer import Tokenizer

    return Tokenizer.from_files(run_training(load(config, **keys), python_progress()))


def run_training(
    config: Config,
    progress: Progress,
    on_output: Callable[[Files], object] = lambda files: None,
    recorded_config: dict[str, Any] | None = None,
    unread: Sequence[str] = (),
) -> Files:
    """Write the output, if the config names one, and give the files of the largest size.

    Like the run's own output, the paths in `unread` are never taken for part of the corpus.
    """
    with recording_warnings() as warnings:
        record = RunRecord(recorded_config or config.to_data(), progress, warnings)
        return _train(config, record, on_output, unread)


def _train(
    config: Config, record: RunRecord, on_output: Callable[[Files], object], unread: Sequence[str]
) -> Files:
    progress = record
    recipe = resolve(config)
    preflight(recipe, config.output, progress)
    parallel_text = word_table.plan_parallel_text(config, progress)
    steps = ["count", "sort", "learn"]
    if config.output is not None:
        steps.append("write")
    if config.holdout:
        steps.append("evaluate")
    progress.plan_steps(*steps)

    progress.step("count")
    data = DataConfig.of(config).writing(*unread)
    with open_dataset(data, recipe.pipeline(), progress) as dataset:
        if config.extend:
            from isotok.training.extension_report import Comparison

            comparison = Comparison(recipe, dataset)
            dataset = comparison.dataset
        if config.min_documents:
            from isotok.training.min_documents import rereadable

            dataset = rereadable(dataset)
        counts = counting.count(dataset)
        with recovery.saved_on_failure(counts, dataset, config.output):
            vocabularies, fingerprint = _learn(recipe, counts, dataset, parallel_text, record)
            folders = {
                size: build(recipe, vocabulary, size, fingerprint, progress)
                for size, vocabulary in zip(recipe.sizes, vocabularies, strict=True)
            }

        files = output_folder.side_by_side(folders, record.files())
        if config.output is not None:
            progress.step("write")
            with progress.stage("Writing"):
                output_folder.publish(files, config.output)
        on_output(files)
        if config.output is not None:
            exports.require_rendered(config.export, folders.values(), config.output)
        if config.holdout:
            from isotok.training.holdout import evaluate_holdout

            progress.step("evaluate")
            record.add(holdout=evaluate_holdout(folders, dataset, counts.mixture))
            if config.output is not None:  # Again, now that run.json has the figures.
                files = output_folder.side_by_side(folders, record.files())
                output_folder.publish(files, config.output)
        if config.extend:
            comparison.show(folders[max(folders)])
    if config.output is not None:
        progress.note(output_folder.summary(files, config.output))
    return folders[max(folders)]


def _learn(
    recipe: Recipe,
    counts: counting.Counts,
    dataset: Dataset,
    parallel_text: Corpus | None,
    record: RunRecord,
) -> tuple[list[models.Vocabulary], str]:
    """A vocabulary for each size, and the fingerprint of the word table."""
    config, run, executor = recipe.config, recipe.config.run, dataset.executor
    record.add_inputs(dataset, counts)
    record.step("sort")
    plan = word_table.plan_table(counts, dataset, config, recipe.byte_level)
    options = recipe.options(threads=machine.threads(run.workers))
    options = recovery.options_for(plan, options, config)
    with open_workers(executor, run, record) as workers, counting.overflow_errors():
        sharding = word_table.choose_sharding(plan.size, options, dataset, workers)
        with record.stage("Sorting"):
            needed: recovery.MemoryNeeded = partial(models.memory_needed, options)
            if sharding:
                needed = sharding.memory_needed(options, plan.sums, plan.size)
            table = recovery.table_that_fits(plan, executor, config, needed, sharding)
            fingerprint = table.fingerprint()
            groups = word_table.parity_groups(config, counts, dataset, parallel_text, sharding)
            counts.evict()  # Learning needs the memory.
        record.add_other_inputs(recipe, groups)
        record.step("learn")

        def learn(options: models.Options) -> list[models.Vocabulary]:
            with checkpointed(run.work_dir, fingerprint, groups, options, record) as checkpoint:
                return models.learn(table, options, record, groups, checkpoint)

        if least := config.min_documents:
            from isotok.training.min_documents import MinDocuments

            chooser = MinDocuments(least, recipe, dataset, counts.mixture)
            vocabularies = chooser.learn(learn, options)
        else:
            vocabularies = learn(options)
    record.add(distinct_words=len(table), word_bytes=table.word_bytes)
    if groups:
        record.add(parity_merges=vocabularies[-1].turns)
    if sharding:
        record.add(learn_shards=sharding.count, rounds=workers.rounds)
    return vocabularies, fingerprint


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    output_folder.check_counts_file(destination, counts_file.is_at)
    data = DataConfig.of(config).writing(destination)
    progress.plan_steps("count", "write")
    progress.step("count")
    with open_dataset(data, resolve(config).pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        progress.step("write")
        counting.write_counts_file(counts, dataset, destination)
    progress.note(f"Wrote {destination}")
