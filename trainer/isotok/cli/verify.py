"""`isotok verify`."""

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command
from isotok.cli.show import SET_TOKENIZER
from isotok.common.formatting import printable
from isotok.errors import InputError, IsotokError

_NAME_WIDTH, _STATUS_WIDTH = 15, 9


@click.command(cls=Command)
@options.TOKENIZER_PATH
@data_options.DATA_PATHS
@click.option(
    "--field",
    default="text",
    show_default=True,
    metavar="NAME",
    help="The field or column that holds the text.",
)
@click.option(
    "--max-bytes",
    type=click.IntRange(min=1),
    default=2_000_000,
    show_default=True,
    metavar="N",
    help="The bytes of --data to encode.",
)
@SET_TOKENIZER
@click.option("--quote", is_flag=True, help="Show the text of --data where the ids differ.")
def verify(
    path: str, data: tuple[str, ...], field: str, max_bytes: int, tokenizer: str | None, quote: bool
) -> None:
    """Check a tokenizer's folder, or a set of token shards.

    For a tokenizer, every installed inference library must give the same ids. For token shards,
    the hashes, the indexes and the range of ids are checked.
    """
    from isotok.config.sources import Source
    from isotok.inspection.verify import verify as run_checks
    from isotok.inspection.verify.token_shards import verify_set
    from isotok.token_shards.stored import is_set

    if not field or "" in data:
        raise InputError("--data and --field cannot be empty. Give a value, or leave them out.")
    sources = [Source(path=each, field=field) for each in data]
    is_shards = is_set(path)
    if data if is_shards else tokenizer:
        kind, flag = ("", "--data") if is_shards else ("not ", "--tokenizer")
        raise InputError(f"{path} is {kind}a set of token shards. Leave out {flag}.")
    findings = (
        verify_set(path, tokenizer) if is_shards else run_checks(path, sources, max_bytes, quote)
    )
    failed = []
    for finding in findings:
        detail = printable(finding.detail).replace("\n", "\n" + " " * (_NAME_WIDTH + _STATUS_WIDTH))
        print(f"{finding.name:{_NAME_WIDTH}}{finding.status:{_STATUS_WIDTH}}{detail}", flush=True)
        if finding.status == "failed":
            failed.append(finding.name)
    if failed:
        raise IsotokError(f"{path} failed these checks: {', '.join(failed)}.")
