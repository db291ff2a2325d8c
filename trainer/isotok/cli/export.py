"""`isotok export`."""

from typing import Annotated

import typer

from isotok.cli import options
from isotok.common.formatting import printable
from isotok.formats import exports
from isotok.progress.terminal import open_progress


def export(
    path: options.TokenizerPath,
    to: Annotated[
        str, typer.Option("--to", metavar="FORMAT", help=f"One of {', '.join(exports.EXPORTS)}.")
    ],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="PATH", help="A folder, or the main file's name."),
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace existing files.")] = False,
) -> None:
    """Write a tokenizer in another program's format."""
    from isotok.output_folder.exporting import write
    from isotok.tokenizer import Tokenizer
    from isotok.tokenizer_file.names import TOKENIZER

    tokenizer = Tokenizer.load(path)
    files = exports.render(to, tokenizer.parsed, open_progress())
    for written in write(files, output, force, path, tokenizer.files[TOKENIZER]):
        print(printable(written))
