"""`isotok verify`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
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
) -> None:
    """Check a folder's hashes and ids. Every installed inference library must agree."""
    from isotok.config.sources import Source
    from isotok.inspection.verify import verify as run_checks

    if not field or "" in (data or ()):
        raise InputError("--data and --field cannot be empty. Give a value, or leave them out.")
    sources = [Source(path=each, field=field) for each in data or ()]
    failed = []
    for finding in run_checks(path, sources, max_bytes):
        detail = printable(finding.detail).replace("\n", "\n" + " " * (_NAME_WIDTH + _STATUS_WIDTH))
        print(f"{finding.name:{_NAME_WIDTH}}{finding.status:{_STATUS_WIDTH}}{detail}", flush=True)
        if finding.status == "failed":
            failed.append(finding.name)
    if failed:
        raise IsotokError(f"{path} failed these checks: {', '.join(failed)}.")
