"""Saves the counts of a run that fails after counting, so that the corpus is not read again."""

import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from isotok import storage
from isotok.counting import Counts
from isotok.counting.counts_writer import write_counts_file
from isotok.dataset import DataConfig, Dataset
from isotok.errors import IsotokError
from isotok.progress import warn


@contextmanager
def counts_saved_on_failure(counts: Counts, dataset: Dataset, output: str | None) -> Iterator[None]:
    """If the block raises, save the counts, and add their place to the error."""
    try:
        yield
    except IsotokError as error:
        error.args = (f"{error} {_save(counts, dataset, output)}",)
        raise
    except Exception as error:
        # The learner's frames hold its memory, which saving may need.
        traceback.clear_frames(error.__traceback__)
        warn(_save(counts, dataset, output))
        raise


def _save(counts: Counts, dataset: Dataset, output: str | None) -> str:
    """Try to save the counts, and return a sentence that says how that went."""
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
    """Advice on what to change in a config so that its counts file gives the same tokenizer."""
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
