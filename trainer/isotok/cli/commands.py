"""The list of commands.

Each command is a function in a module of this package. To keep start-up and `--help` fast, those
modules import the rest of isotok, and rich, inside their functions.
"""

import copy
import os
from importlib import import_module
from typing import Any

import click

from isotok import __version__
from isotok.cli.help import Group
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
_HELP = """Train tokenizers that come out byte-identical on every run.

Start with `isotok train --help`. Every command's help ends with an example.
"""


class _Commands(Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """`submit tokenize` is one command, unless there is a config file of that name."""
        if len(args) > 1 and (name := " ".join(args[:2])) in _SUBMITTED:
            args = args if os.path.isfile(args[1]) else [name, *args[2:]]
        return super().resolve_command(ctx, args)


def make_app(first_argument: str = "") -> click.Group:
    """Build the command line's parser.

    If `first_argument` names a command, only that command is imported, for start-up's sake.
    """
    app = _Commands("isotok", help=_HELP, context_settings={"help_option_names": ["-h", "--help"]})
    click.version_option(__version__, message="isotok %(version)s", help="Show the version.")(app)
    for name in [name for name in _COMMANDS if name.split()[0] == first_argument] or _COMMANDS:
        module, function = _COMMANDS[name]
        command = copy.copy(getattr(import_module(f"isotok.cli.{module}"), function))
        command.name, command.help = name, _SUBMITTED.get(name, command.help)
        app.add_command(command)
    return app
