"""`isotok export`."""

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.common.formatting import printable
from isotok.formats import exports
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@options.TOKENIZER_PATH
@click.option("--to", required=True, metavar="FORMAT", help=f"One of {', '.join(exports.EXPORTS)}.")
@click.option(
    "--output", "-o", required=True, metavar="PATH", help="A folder, or the main file's name."
)
@click.option("--force", is_flag=True, help="Replace existing files.")
def export(path: str, to: str, output: str, force: bool) -> None:
    """Write a tokenizer in another program's format."""
    from isotok.output_folder.exporting import write
    from isotok.tokenizer import Tokenizer
    from isotok.tokenizer_file.names import TOKENIZER

    tokenizer = Tokenizer.load(path)
    files = exports.render(to, tokenizer.parsed, open_progress())
    for written in write(files, output, force, path, tokenizer.files[TOKENIZER]):
        print(printable(written))
