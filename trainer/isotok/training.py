"""The whole job: select the documents, count their words, learn, and write the output."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from isotok import counting, exports, models, output_folder, recovery
from isotok.config import Config, ConfigLike, load, resolve
from isotok.dataset import DataConfig, open_dataset
from isotok.engine import machine
from isotok.output_folder.run_record import RunRecord
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer

Files = dict[str, bytes]


def train(config: ConfigLike | None = None, **keys: Any) -> "Tokenizer":
    """Train from a path, a mapping or a `Config`, changed by `keys`. Gives the largest size."""
    from isotok.tokenizer import Tokenizer

    return Tokenizer.from_files(run_training(load(config, **keys), Progress()))


def run_training(
    config: Config, progress: Progress, on_written: Callable[[], object] = lambda: None
) -> Files:
    """Write the output, if the config names one, and give the files of the largest size."""
    progress = record = RunRecord(config, progress)
    recipe = resolve(config)
    options = recipe.options(threads=min(config.run.workers or machine.cores(), machine.cores()))
    output_folder.preflight(recipe, config.output, progress)
    parallel_text = counting.plan_parallel_text(config, progress)

    with open_dataset(DataConfig.of(config), recipe.pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        with recovery.saved_on_failure(counts, dataset, config.output):
            plan = counting.plan_table(counts, dataset, config, recipe.byte_level)
            options = replace(options, characters=plan.characters)
            with progress.stage("Sorting"):
                needed = partial(models.memory_needed, options)
                table = recovery.table_that_fits(plan, dataset.executor, config, needed)
            groups = counting.parity_groups(config, counts, dataset, parallel_text)
            record.add(**dataset.describe(counts.reports, counts.mixture))
            record.add(distinct_words=len(table))
            counts.evict()  # Learning needs the memory.

            fingerprint = table.fingerprint()
            with counting.overflow_errors():
                vocabularies = models.learn(table, options, progress, groups)
            del table, groups
            folders = {
                size: output_folder.build(recipe, vocabulary, size, fingerprint, progress)
                for size, vocabulary in zip(recipe.sizes, vocabularies, strict=True)
            }

        if config.output is not None:
            output_folder.publish(_side_by_side(folders) | record.files(), config.output)
            progress.note(f"Wrote {config.output}")
            on_written()
            exports.require_rendered(config.export, folders.values(), config.output)
        if config.holdout:
            from isotok.evaluate.evaluating import show_holdout

            show_holdout(folders, dataset)
    return folders[max(folders)]


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    output_folder.check_counts_file(destination)
    data = DataConfig.of(config).writing(destination)
    with open_dataset(data, resolve(config).pipeline(), progress) as dataset:
        counting.write_counts_file(counting.count(dataset), dataset, destination)
    progress.note(f"Wrote {destination}")


def _side_by_side(folders: dict[int, Files]) -> Files:
    """One size fills the output itself. Several get a folder each."""
    return {
        f"{size}/{name}" if len(folders) > 1 else name: content
        for size, files in folders.items()
        for name, content in files.items()
    }
