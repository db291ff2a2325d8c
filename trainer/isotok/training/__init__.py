"""The whole job: select documents, count words, build the word table, learn, write, report."""

from collections.abc import Callable, Sequence
from typing import Any

from isotok import counting, word_table
from isotok.config import Config, Recipe, resolve
from isotok.corpus import Corpus
from isotok.dataset import Dataset
from isotok.models.tables import Table
from isotok.output_folder.layout import Files
from isotok.progress import Progress
from isotok.training.learning import learn
from isotok.training.preflight import preflight
from isotok.training.recovery import counts_saved_on_failure
from isotok.training.reporting import report
from isotok.training.run_record import RunRecord, open_record
from isotok.training.selecting import select
from isotok.training.writing import Folders, build_folders, write


def run_training(
    config: Config,
    progress: Progress,
    on_output: Callable[[Files], object] = lambda files: None,
    recorded_config: dict[str, Any] | None = None,
    unread: Sequence[str] = (),
    on_table: Callable[[Table], object] = lambda table: None,
) -> Files:
    """Train, write `config.output` if it is set, and return the files of the largest size.

    `on_output` gets the files of all sizes. `recorded_config` replaces the config in run.json.
    The paths in `unread` are left out of the corpus, as the run's own output is.
    `on_table` gets the word table, before anything is learned from it.
    """
    with open_record(config, progress, recorded_config) as record:
        recipe = resolve(config)
        preflight(recipe, config.output, record)
        parallel_text = word_table.plan_parallel_text(config, record)
        record.step("count")
        with select(recipe, record, unread) as dataset:
            counts = counting.count(dataset)
            folders = learn_from_counts(recipe, dataset, counts, parallel_text, record, on_table)
            write(config, folders, record, on_output)
            report(recipe, folders, dataset, counts.mixture, record)
    return folders[max(folders)]


def learn_from_counts(
    recipe: Recipe,
    dataset: Dataset,
    counts: counting.Counts,
    parallel_text: Corpus | None,
    record: RunRecord,
    on_table: Callable[[Table], object] = lambda table: None,
) -> Folders:
    """Build the word table, learn, and make the files of each size. The counts stay usable."""
    with counts_saved_on_failure(counts, dataset):
        record.add_inputs(dataset, counts)
        record.step("sort")
        with word_table.open_table(recipe, dataset, counts, parallel_text) as words:
            on_table(words.table)
            vocabularies = learn(recipe, words, dataset, counts.mixture, record)
        return build_folders(recipe, vocabularies, words.fingerprint)
