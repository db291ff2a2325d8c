"""`isotok count`."""

import os
from typing import Annotated

import typer

from isotok.cli import options
from isotok.progress.terminal import open_progress


def count(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The Parquet file to write.")
    ],
    config: options.ConfigFile = None,
    overrides: options.Overrides = None,
    corpus: options.CorpusPaths = None,
    preset: options.PresetName = None,
    quiet: options.Quiet = False,
) -> None:
    """Count the words of a corpus into a file.

    A later run trains from that file as a source with `format: counts`, and reads no text.
    """
    from isotok import storage
    from isotok.training.count_only import run_counting

    draft = options.draft_config(config, overrides, corpus=corpus, preset=preset)
    destination = output if storage.is_remote(output) else os.path.abspath(output)
    run_counting(draft.finish(needs_size=False), destination, open_progress(quiet))
