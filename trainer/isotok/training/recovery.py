"""Saves the counts of a run that fails after counting, so that the corpus is not read again."""

import hashlib
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.counting import Counts
from isotok.counting.counts_writer import write_counts_file
from isotok.dataset import DataConfig, Dataset
from isotok.errors import IsotokError
from isotok.output_folder.rescue import rescue_folder
from isotok.progress import warn


@contextmanager
def counts_saved_on_failure(counts: Counts, dataset: Dataset) -> Iterator[None]:
    """If the block raises, save the counts, and add their place to the error."""
    try:
        yield
    except IsotokError as error:
        error.args = (f"{error} {_save(counts, dataset)}",)
        raise
    except Exception as error:
        # The learner's frames hold its memory, which saving may need.
        traceback.clear_frames(error.__traceback__)
        warn(_save(counts, dataset))
        raise


def _save(counts: Counts, dataset: Dataset) -> str:
    """Try to save the counts, and return a sentence that says how that went."""
    work_dir = dataset.config.run.work_dir
    if work_dir and dataset.size is not None:
        return f"The counts are saved in {work_dir}, where a rerun finds them."
    if dataset.config.is_reread:
        return "No counts were saved: with min_documents, only run.work_dir can keep them."
    try:
        path = _write_by_content(counts, dataset)
    except (IsotokError, OSError) as error:
        return f"The counts could not be saved. {error}"
    return f"The counts are saved as {path}: give that as the corpus.{_to_change(dataset.config)}"


def _write_by_content(counts: Counts, dataset: Dataset) -> str:
    """Write a counts file that is named by its hash, so that it replaces no other counts."""
    folder = rescue_folder()
    write_counts_file(counts, dataset, unnamed := os.path.join(folder, f".{os.urandom(8).hex()}"))
    with open(unnamed, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    path = os.path.join(folder, f"saved-counts-{digest[:16]}.parquet")
    if os.path.exists(path):  # Another run may be reading it.
        os.unlink(unnamed)
    else:
        os.replace(unnamed, path)
    return path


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
