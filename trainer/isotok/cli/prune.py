"""`isotok prune`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
from isotok.cli.progress import open_progress


def prune(
    path: options.TokenizerPath,
    size: Annotated[int, typer.Option("--to", metavar="N", help="Tokens to keep, in all.")],
    data: data_options.DataPaths,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ],
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Shrink a BPE or Unigram tokenizer to the tokens that some text needs most."""
    from isotok.pruning.prune import run_pruning

    config = data_options.data_config(data, overrides)
    run_pruning(path, size, config, output, open_progress(quiet))
