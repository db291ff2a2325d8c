"""Turns the learned vocabularies into files, and publishes them as the output folder."""

from collections.abc import Callable, Sequence

from isotok import output_folder
from isotok.config import Config, Recipe
from isotok.formats import exports
from isotok.models import Vocabulary
from isotok.output_folder.layout import Files
from isotok.training.building import build
from isotok.training.run_record import RunRecord

Folders = dict[int, dict[str, bytes]]
"""The files of each vocabulary size."""


def build_folders(
    recipe: Recipe, vocabularies: Sequence[Vocabulary], table_fingerprint: str
) -> Folders:
    return {
        size: build(recipe, vocabulary, size, table_fingerprint)
        for size, vocabulary in zip(recipe.sizes, vocabularies, strict=True)
    }


def write(
    config: Config, folders: Folders, record: RunRecord, on_output: Callable[[Files], object]
) -> None:
    """Publish the files if the config has an `output`, and pass them to `on_output`."""
    files = output_folder.side_by_side(folders, record.files())
    if config.output is not None:
        record.step("write")
        with record.stage("Writing"), output_folder.kept_on_failure(files):
            output_folder.publish(files, config.output)
    on_output(files)
    if config.output is not None:
        # A failed export is raised only now, so that it does not cost the tokenizer.
        exports.require_rendered(config.export, folders.values(), config.output)
