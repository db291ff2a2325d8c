"""`isotok prune`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
from isotok.progress.terminal import open_progress


def prune(
    path: options.TokenizerPath,
    size: Annotated[
        int,
        typer.Option("--to", metavar="N", help="The vocabulary size to keep, with special tokens."),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ],
    data: data_options.DataPaths = None,
    config_file: data_options.ConfigFile = None,
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Keep only the tokens that your text needs most."""
    from isotok.pruning import run_pruning

    config = data_options.data_config(config_file, data, overrides)
    run_pruning(path, size, config, output, open_progress(quiet))
