"""`isotok count`."""

import os

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@click.option("--output", "-o", required=True, metavar="FILE", help="The Parquet file to write.")
@options.CONFIG_FILE
@options.OVERRIDES
@options.CORPUS_PATHS
@options.PRESET_NAME
@options.QUIET
def count(
    output: str,
    config: str | None,
    overrides: tuple[str, ...],
    corpus: tuple[str, ...],
    preset: str | None,
    quiet: bool,
) -> None:
    """Count the words of a corpus into a file.

    A later run trains from that file as a source with `format: counts`, and reads no text.
    """
    from isotok import storage
    from isotok.training.count_only import run_counting

    draft = options.draft_config(config, overrides, corpus=corpus, preset=preset)
    destination = output if storage.is_remote(output) else os.path.abspath(output)
    run_counting(draft.finish(needs_size=False), destination, open_progress(quiet))
