"""`isotok train`."""

from typing import Annotated

import typer

from isotok.cli import options
from isotok.cli.progress import open_progress


def train(
    config: options.ConfigFile = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ] = None,
    overrides: options.Overrides = None,
    corpus: options.CorpusPaths = None,
    vocab_size: options.VocabSizes = None,
    preset: options.PresetName = None,
    quiet: options.Quiet = False,
) -> None:
    """Train a tokenizer."""
    from isotok.training import run_training

    settings = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset, output=output
    ).finish()
    if settings.output is None:
        raise settings.error(("output",), "Say where to write: give -o DIR, or set output.")
    run_training(settings, open_progress(quiet))
