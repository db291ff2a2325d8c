"""Trains the candidates of a sweep. Those that have the same words share one count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from isotok import counting, word_table
from isotok.config import Recipe, resolve
from isotok.corpus import Corpus
from isotok.counting import Counts
from isotok.dataset import DataConfig, Dataset
from isotok.formats import exports
from isotok.progress import Progress
from isotok.tokenizer import Tokenizer
from isotok.training import learn_from_counts
from isotok.training.preflight import preflight
from isotok.training.reporting import report
from isotok.training.run_record import RunRecord, open_record
from isotok.training.selecting import data_config, select
from isotok.training.sweeping import finished
from isotok.training.sweeping.candidates import Candidate
from isotok.training.sweeping.held_out import require_same_documents
from isotok.training.writing import Folders, write

_NO_WEIGHT = {"weight": 1, "share": None, "balance": None}


@dataclass
class _Run:
    """The training of one candidate."""

    title: str
    recipe: Recipe
    data: DataConfig
    corpus: Corpus
    inputs: str | None
    recorded_config: dict[str, Any] | None
    folders: Folders | None
    """The result, or None until the candidate is trained."""

    @property
    def words(self) -> tuple[str, DataConfig]:
        """What decides the counts. Weights do not, since they apply after counting."""
        sources = tuple(source.replace(**_NO_WEIGHT) for source in self.data.sources)
        data = replace(self.data, sources=sources, balance=None, outputs=(), is_reread=False)
        return self.recipe.pipeline().fingerprint, data


def train_candidates(
    candidates: Sequence[Candidate],
    held_out_from: Corpus | None,
    output: str,
    progress: Progress,
    given: Sequence[dict[str, Any]],
) -> list[list[Tokenizer]]:
    """Train the candidates that are not finished, and return each one's tokenizers by size.

    `held_out_from` is the corpus whose held-out text the candidates will be evaluated on, if any.
    """
    runs = []
    for number, (name, _, config) in enumerate(candidates):
        title = f"Candidate {number + 1} of {len(candidates)}: {name}"
        runs.append(_check(title, resolve(config), output, given[number] if given else None))
        if held_out_from:
            require_same_documents(name, runs[-1].corpus, held_out_from)
        if runs[-1].folders:
            progress.note(f"{title} is already finished.")
    while left := [run for run in runs if not run.folders]:
        words = left[0].words
        _train_together([run for run in left if run.words == words], output, progress)
    return [list(map(Tokenizer.from_files, (run.folders or {}).values())) for run in runs]


def _check(title: str, recipe: Recipe, output: str, recorded: dict[str, Any] | None) -> _Run:
    """Raise any error that shows before counting, and look for an earlier result."""
    config, data = recipe.config, DataConfig.of(recipe.config).writing(output)
    data_config(recipe)  # This stops a candidate whose tokens do not fit in memory.
    preflight(recipe, config.output, Progress())
    corpus = data.plan(Progress())
    inputs = finished.hash_inputs(config, corpus)
    if folders := finished.read_finished(recipe, inputs):
        exports.require_rendered(config.export, folders.values(), str(config.output))
    return _Run(title, recipe, data, corpus, inputs, recorded, folders)


def _train_together(runs: Sequence[_Run], output: str, progress: Progress) -> None:
    """Count once, and train runs that have the same words. The counts go into no output file."""
    progress.plan_steps("count")
    progress.step("count")
    # A candidate with `min_documents` needs a dataset that can be read again.
    first = max(runs, key=lambda run: run.data.is_reread)
    with select(first.recipe, progress, [output]) as dataset:
        counts = counting.count(dataset)
        for run in runs:
            progress.note(run.title)
            with open_record(run.recipe.config, progress, run.recorded_config) as record:
                own = replace(dataset, config=run.data, corpus=run.corpus, progress=record)
                _train(run, own, replace(counts, mixture=own.mixture(counts.reports)), record)


def _train(run: _Run, dataset: Dataset, counts: Counts, record: RunRecord) -> None:
    config = run.recipe.config
    # The sweep evaluates all candidates in one pass. Only `run.holdout_file` needs a run's own.
    record.plan_steps("sort", "learn", "write", *(["evaluate"] if config.run.holdout_file else []))
    record.add(**{finished.KEY: run.inputs})
    parallel_text = word_table.plan_parallel_text(config, record)
    run.folders = learn_from_counts(run.recipe, dataset, counts, parallel_text, record)
    write(config, run.folders, record, lambda files: None)
    if config.run.holdout_file:
        report(run.recipe, run.folders, dataset, counts.mixture, record)
