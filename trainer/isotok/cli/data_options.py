"""The arguments of the commands that try a tokenizer on text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import options
from isotok.errors import ConfigError

if TYPE_CHECKING:
    from isotok.config import Config

DataPaths = Annotated[
    list[str],
    typer.Option("--data", metavar="PATH", help="A file, folder or quoted glob; may repeat."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a key under corpus or run, such as corpus.field=body or run.workers=4.",
    ),
]

_KEYS = ("corpus", "run", "holdout", "deduplicate")


def data_config(paths: list[str], overrides: list[str] | None, **flags: str | None) -> Config:
    """A key of `corpus` that picks no source by number, and each of `flags`, goes to all."""
    draft = options.with_any_size(options.draft_config(None, None, corpus=paths))
    for override in overrides or ():
        section, _, rest = override.partition("=")[0].strip().partition(".")
        if section not in _KEYS:
            raise ConfigError(
                f"--set {override[:60]}: the keys here are {', '.join(_KEYS)}. "
                "Write it like corpus.field=body or run.workers=4."
            )
        if section == "corpus" and rest[:1].isalpha() and len(paths) > 1:
            for number in range(len(paths)):
                draft.override(override.replace("corpus.", f"corpus.{number}.", 1))
        else:
            draft.override(override)
    for key, value in flags.items():
        for number in range(len(paths) if value is not None else 0):
            draft.put(("corpus", number, key), value, f"--{key.replace('_', '-')}")
    return draft.finish()
