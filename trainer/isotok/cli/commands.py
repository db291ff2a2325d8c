"""The list of commands.

Each command is a function in a module of this package. To keep start-up and `--help` fast, those
modules import the rest of isotok, and rich, inside their functions.
"""

import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from isotok import __version__
from isotok.cli.help import Command
from isotok.cli.options import SUBMIT_SWEEP, SUBMIT_TOKENIZE

# Each command's module and function, in the order of the work, which is the order of --help.
_COMMANDS = {
    "init": ("init", "init"),
    "schema": ("init", "schema"),
    "check": ("check", "check"),
    "train": ("train", "train"),
    "count": ("count", "count"),
    "verify": ("verify", "verify"),
    "eval": ("eval", "evaluate"),
    "sweep": ("sweep", "sweep"),
    "audit": ("audit", "audit"),
    "diff": ("diff", "diff"),
    "reproduce": ("reproduce", "reproduce"),
    "encode": ("encode", "encode"),
    "decode": ("encode", "decode"),
    "edit": ("edit", "edit"),
    "prune": ("prune", "prune"),
    "export": ("export", "export"),
    "tokenize": ("tokenize", "tokenize"),
    "show": ("show", "show"),
    "submit": ("jobs", "submit"),
    SUBMIT_TOKENIZE: ("tokenize", "tokenize"),
    SUBMIT_SWEEP: ("sweep", "sweep"),
    "jobs": ("jobs", "jobs"),
}
_SUBMITTED = {
    SUBMIT_TOKENIZE: "Tokenize a corpus on a Ray cluster.",
    SUBMIT_SWEEP: "Run a sweep on a Ray cluster. Write to a bucket or a shared folder.",
}
"""The help of the commands that run another command as a job."""


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """`submit tokenize` is one command, unless there is a config file of that name."""
        if len(args) > 1 and (name := " ".join(args[:2])) in _SUBMITTED:
            args = args if os.path.isfile(args[1]) else [name, *args[2:]]
        return super().resolve_command(ctx, args)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"isotok {__version__}")
        raise typer.Exit


def isotok(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train tokenizers that come out byte-identical on every run.

    Start with `isotok train --help`. Every command's help ends with an example.
    """


def make_app(first_argument: str = "") -> typer.Typer:
    """Build the command line's parser.

    If `first_argument` names a command, only that command is added, since each takes 2 ms.
    """
    app = typer.Typer(
        cls=_Commands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(isotok)
    for name in [name for name in _COMMANDS if name.split()[0] == first_argument] or _COMMANDS:
        module, function = _COMMANDS[name]
        command = getattr(import_module(f"isotok.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=Command, help=_SUBMITTED.get(name))(command)
    return app
