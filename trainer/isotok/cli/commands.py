"""The list of commands.

Each is a function in a module of its own, which imports anything heavy inside that function.
"""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from isotok import __version__
from isotok.cli.audit import audit
from isotok.cli.check import check
from isotok.cli.count import count
from isotok.cli.diff import diff
from isotok.cli.encode import decode, encode
from isotok.cli.eval import evaluate
from isotok.cli.export import export
from isotok.cli.init import init, schema
from isotok.cli.jobs import jobs, submit
from isotok.cli.prune import prune
from isotok.cli.reproduce import reproduce
from isotok.cli.tokenize import SUBMIT_TOKENIZE, tokenize
from isotok.cli.train import train
from isotok.cli.verify import verify


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """`submit tokenize` is one command, unless there is a config file of that name."""
        if args[:2] == SUBMIT_TOKENIZE.split() and not os.path.isfile(args[1]):
            args = [SUBMIT_TOKENIZE, *args[2:]]
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"isotok {__version__}")
        raise typer.Exit


@app.callback()
def isotok(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train tokenizers that come out byte-identical on every run."""


# In the order of the work, which is the order that --help shows.
for command in (
    init, schema, check, train, count, verify, evaluate, audit, diff, reproduce, encode, decode,
    prune, export, tokenize, submit,
):  # fmt: skip
    app.command("eval" if command is evaluate else None)(command)
app.command(SUBMIT_TOKENIZE, help="Tokenize a corpus on a Ray cluster.")(tokenize)
app.add_typer(jobs, name="jobs")
