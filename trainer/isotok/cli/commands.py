"""The list of commands.

Each is a function in a module of its own, which imports anything heavy inside that function.
"""

from typing import Annotated

import typer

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
from isotok.cli.train import train
from isotok.cli.verify import verify

app = typer.Typer(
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


for command in (train, count, init, check, schema, submit, encode, decode, prune, export, verify):
    app.command()(command)
app.command()(audit)
app.command()(diff)
app.command()(reproduce)
app.command("eval")(evaluate)
app.add_typer(jobs, name="jobs")
