"""The whole job: plan, count, reduce, learn, write."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from isotok import corpus, counting, exports, models, output_folder
from isotok.config import Config, ConfigLike, Recipe, load, resolve
from isotok.engine import machine, open_executor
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

    with _counted(recipe, progress) as counts:
        table = counts.table(partial(models.memory_needed, options))
        groups = counting.parity_groups(counts, parallel_text)
        record.add(**counts.record(), distinct_words=len(table))
    held_out = counts.selection.held_out
    del counts  # Learning needs the memory.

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

        show_holdout(folders, held_out, config, progress)
    return folders[max(folders)]


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    output_folder.check_counts_file(destination)
    with _counted(resolve(config), progress, destination) as counts:
        counts.write(destination)
    progress.note(f"Wrote {destination}")


@contextmanager
def _counted(recipe: Recipe, progress: Progress, *written: str) -> Iterator[counting.Counts]:
    config, pipeline = recipe.config, recipe.pipeline()
    documents = corpus.plan(
        config.corpus, [config.output, config.run.work_dir, *written], recipe.huggingface, progress
    )
    with open_executor(config.run, documents.size, is_native=True, progress=progress) as executor:
        yield counting.count(documents, pipeline, config, executor, progress)


def _side_by_side(folders: dict[int, Files]) -> Files:
    """One size fills the output itself. Several get a folder each."""
    return {
        f"{size}/{name}" if len(folders) > 1 else name: content
        for size, files in folders.items()
        for name, content in files.items()
    }
