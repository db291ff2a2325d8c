"""The arguments that several commands share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from isotok.config import Config

ConfigFile = Annotated[str | None, typer.Argument(metavar="[CONFIG]", help="A YAML config.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted key to a YAML value."),
]
CorpusPaths = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="PATH", help="A file, folder or quoted glob; may repeat."),
]
VocabSizes = Annotated[
    list[str] | None,
    typer.Option("--vocab-size", metavar="N", help="Tokens in all; repeat for several sizes."),
]
PresetName = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="A ready-made pipeline.")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show only warnings and errors.")]


def load_config(path: str | None, overrides: list[str] | None, **flags: object) -> Config:
    """The config file, changed by `--set` and then by the flags that were given."""
    from isotok import config

    given = {key: value for key, value in flags.items() if value is not None}
    return config.load_command_line(path, overrides or (), given)
