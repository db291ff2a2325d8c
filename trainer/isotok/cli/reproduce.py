"""`isotok reproduce`."""

import click

from isotok.cli import options
from isotok.cli.help import Command, argument
from isotok.common.formatting import printable
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@argument("path", metavar="DIR", help="An output folder.")
@options.OVERRIDES
@options.QUIET
def reproduce(path: str, overrides: tuple[str, ...], quiet: bool) -> None:
    """Train or edit again from run.json. Exits with 1 unless the bytes are the same."""
    from isotok.inspection.reproduce import reproduce as train_again
    from isotok.tokenizer_file.names import TOKENIZER

    outcomes = train_again(path, overrides, open_progress(quiet))
    for folder, different_files, sha256, faults, difference in outcomes:
        if difference is None:
            report = f"{folder} is reproduced, byte for byte.\n  tokenizer.json  sha256 {sha256}"
        else:
            report = f"{folder} is not reproduced. These differ: {', '.join(different_files)}."
            report += "".join(f"\nIn the folder, {fault}." for fault in faults)
            report += difference.to_text()
            if TOKENIZER not in different_files:
                report += f"\n{TOKENIZER} is the same. A later isotok may correct the other files."
        print(printable(report))
    if any(outcome.difference for outcome in outcomes):
        raise click.exceptions.Exit(1)
