"""`isotok prune`."""

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@options.TOKENIZER_PATH
@click.option(
    "--to",
    "size",
    type=int,
    required=True,
    metavar="N",
    help="The vocabulary size to keep, with special tokens.",
)
@click.option("--output", "-o", required=True, metavar="DIR", help="The folder to write.")
@data_options.DATA_PATHS
@data_options.CONFIG_FILE
@data_options.OVERRIDES
@options.QUIET
def prune(
    path: str,
    size: int,
    output: str,
    data: tuple[str, ...],
    config_file: str | None,
    overrides: tuple[str, ...],
    quiet: bool,
) -> None:
    """Keep only the tokens that your text needs most."""
    from isotok.pruning import run_pruning

    config = data_options.data_config(config_file, data, overrides)
    run_pruning(path, size, config, output, open_progress(quiet))
