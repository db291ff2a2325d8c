"""`isotok verify`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
from isotok.cli.show import SetTokenizer
from isotok.common.formatting import printable
from isotok.errors import InputError, IsotokError

_NAME_WIDTH, _STATUS_WIDTH = 15, 9


def verify(
    path: options.TokenizerPath,
    data: data_options.DataPaths = None,
    field: Annotated[
        str, typer.Option(metavar="NAME", help="The field or column that holds the text.")
    ] = "text",
    max_bytes: Annotated[
        int, typer.Option(min=1, metavar="N", help="The bytes of --data to encode.")
    ] = 2_000_000,
    tokenizer: SetTokenizer = None,
    quote: Annotated[
        bool, typer.Option("--quote", help="Show the text of --data where the ids differ.")
    ] = False,
) -> None:
    """Check a tokenizer's folder, or a set of token shards.

    For a tokenizer, every installed inference library must give the same ids. For token shards,
    the hashes, the indexes and the range of ids are checked.
    """
    from isotok.config.sources import Source
    from isotok.inspection.verify import verify as run_checks
    from isotok.inspection.verify.token_shards import verify_set
    from isotok.token_shards.stored import is_set

    if not field or "" in (data or ()):
        raise InputError("--data and --field cannot be empty. Give a value, or leave them out.")
    sources = [Source(path=each, field=field) for each in data or ()]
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
