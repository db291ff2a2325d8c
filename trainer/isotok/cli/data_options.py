"""The arguments of the commands that try a tokenizer on text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from isotok.cli import options
from isotok.errors import ConfigError

if TYPE_CHECKING:
    from isotok.config.loading import Draft
    from isotok.dataset import DataConfig

DATA_PATHS = click.option(
    "--data", "--corpus", multiple=True, metavar="PATH", help=options.TEXT_HELP
)
CONFIG_FILE = click.option(
    "--config", "config_file", metavar="CONFIG", help="Read the corpus that a config selects."
)
OVERRIDES = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set a key under corpus or run, such as corpus.field=body or run.workers=4.",
)

_KEYS = ("corpus", "run", "holdout", "deduplicate", "deduplicate_lines", "balance")


def data_config(
    config: str | None, paths: Sequence[str], overrides: Sequence[str], **flags: str | None
) -> DataConfig:
    """The text that `--config`, `--data` and `--set` select."""
    if config is None and not paths:
        raise ConfigError("There is no text to read. Give --data PATH, or --config CONFIG.")
    return finish_data(options.draft_config(config, (), corpus=paths), overrides, **flags)


def measured_text(
    config: str | None, paths: Sequence[str], overrides: Sequence[str], **flags: str | None
) -> DataConfig:
    """The text to measure on. A config's `holdout` divides its own corpus, and never `--data`."""
    whole = ["holdout=null"] if config and paths else []
    return data_config(config, paths, [*whole, *overrides], **flags)


def finish_data(draft: Draft, overrides: Sequence[str], **flags: str | None) -> DataConfig:
    """Apply `--set` and `flags` to a draft config, and validate it.

    Each flag applies to every source. So does `corpus.KEY`, unlike `corpus.0.KEY`.
    """
    from isotok.dataset import DataConfig

    sources = draft.data.get("corpus")
    count = len(sources) if isinstance(sources, list) else 1
    for override in overrides:
        section, _, rest = override.partition("=")[0].strip().partition(".")
        if section not in _KEYS:
            raise ConfigError(
                f"--set {override[:60]}: the keys here are {', '.join(_KEYS)}. "
                "Write it like corpus.field=body or run.workers=4."
            )
        if section == "corpus" and rest[:1].isalpha() and count > 1:
            for number in range(count):
                draft.override(override.replace("corpus.", f"corpus.{number}.", 1))
        else:
            draft.override(override)
    for key, value in flags.items():
        for number in range(count if value is not None else 0):
            draft.put(("corpus", number, key), value, f"--{key.replace('_', '-')}")
    return DataConfig.of(draft.finish(needs_size=False))
