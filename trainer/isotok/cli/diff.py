"""`isotok diff`."""

from dataclasses import replace

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command, argument
from isotok.common.formatting import printable
from isotok.progress.terminal import open_progress

_HELP = "An output folder, a tokenizer.json or a hub name."


@click.command(cls=Command)
@argument("first", metavar="A", help=_HELP)
@argument("second", metavar="B", help=_HELP)
@data_options.DATA_PATHS
@data_options.CONFIG_FILE
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every token.")
@data_options.OVERRIDES
@options.QUIET
def diff(
    first: str,
    second: str,
    data: tuple[str, ...],
    config_file: str | None,
    as_json: bool,
    overrides: tuple[str, ...],
    quiet: bool,
) -> None:
    """Say how and why two tokenizers differ.

    The exit code is 0 if they are equal, and 1 if they differ.
    """
    from isotok.inspection.diff.documents import compare_on
    from isotok.inspection.diff.report import Diff
    from isotok.inspection.records import Provenance

    has_text = data or config_file or overrides
    text = data_options.measured_text(config_file, data, overrides) if has_text else None
    progress = open_progress(quiet)
    a, b = Provenance.load(first), Provenance.load(second)
    on_text = compare_on(a.tokenizer, b.tokenizer, text, progress) if text else None
    difference = replace(Diff.between(a, b), data=on_text)
    verdict = f"{first} and {second} {'are equal' if difference.equal else 'differ'}."
    print(difference.to_json() if as_json else printable(verdict + difference.to_text()))
    if not difference.equal:
        raise click.exceptions.Exit(1)
