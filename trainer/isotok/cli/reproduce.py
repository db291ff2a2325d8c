"""`isotok reproduce`."""

from typing import Annotated

import typer

from isotok.cli import options
from isotok.common.formatting import printable
from isotok.progress.terminal import open_progress


def reproduce(
    path: Annotated[str, typer.Argument(metavar="DIR", help="An output folder.")],
    overrides: options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Train or edit again from run.json. Exits with 1 unless the bytes are the same."""
    from isotok.inspection.reproduce import reproduce as train_again
    from isotok.tokenizer_file.names import TOKENIZER

    outcomes = train_again(path, overrides or (), open_progress(quiet))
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
        raise typer.Exit(1)
