"""The whole job: select the documents, count their words, learn, and write the output."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from isotok import counting, exports, models, output_folder, recovery
from isotok.config import Config, ConfigLike, load, resolve
from isotok.dataset import DataConfig, open_dataset
from isotok.engine import machine
from isotok.output_folder.layout import Files
from isotok.output_folder.run_record import RunRecord
from isotok.progress import Progress
from isotok.progress_lines import python_progress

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
) -> Files:
    """Write the output, if the config names one, and give the files of the largest size."""
    progress = record = RunRecord(recorded_config or config.to_data(), progress)
    recipe = resolve(config)
    options = recipe.options(threads=min(config.run.workers or machine.cores(), machine.cores()))
    output_folder.preflight(recipe, config.output, progress)
    parallel_text = counting.plan_parallel_text(config, progress)
    steps = 3 + (config.output is not None) + bool(config.holdout)

    progress.step(1, steps)
    with open_dataset(DataConfig.of(config), recipe.pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        with recovery.saved_on_failure(counts, dataset, config.output):
            progress.step(2, steps)
            plan = counting.plan_table(counts, dataset, config, recipe.byte_level)
            options = replace(options, characters=plan.characters)
            with progress.stage("Sorting"):
                needed = partial(models.memory_needed, options)
                table = recovery.table_that_fits(plan, dataset.executor, config, needed)
            groups = counting.parity_groups(config, counts, dataset, parallel_text)
            record.add_inputs(recipe, dataset, counts, groups)
            record.add(distinct_words=len(table))
            counts.evict()  # Learning needs the memory.

            progress.step(3, steps)
            fingerprint = table.fingerprint()
            with counting.overflow_errors():
                vocabularies = models.learn(table, options, progress, groups)
            del table, groups
            folders = {
                size: output_folder.build(recipe, vocabulary, size, fingerprint, progress)
                for size, vocabulary in zip(recipe.sizes, vocabularies, strict=True)
            }

        files = output_folder.side_by_side(folders, record.files())
        if config.output is not None:
            progress.step(4, steps)
            with progress.stage("Writing"):
                output_folder.publish(files, config.output)
        on_output(files)
        if config.output is not None:
            exports.require_rendered(config.export, folders.values(), config.output)
        if config.holdout:
            from isotok.evaluate.evaluating import show_holdout

            progress.step(steps, steps)
            show_holdout(folders, dataset)
    if config.output is not None:
        progress.note(output_folder.summary(files, config.output))
    return folders[max(folders)]


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    output_folder.check_counts_file(destination)
    data = DataConfig.of(config).writing(destination)
    progress.step(1, 2)
    with open_dataset(data, resolve(config).pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        progress.step(2, 2)
        counting.write_counts_file(counts, dataset, destination)
    progress.note(f"Wrote {destination}")
