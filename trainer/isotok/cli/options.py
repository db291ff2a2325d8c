"""The arguments that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from shlex import quote
from typing import TYPE_CHECKING

import click

from isotok.cli.help import argument
from isotok.errors import ConfigError

if TYPE_CHECKING:
    from isotok.config import Config
    from isotok.config.loading import Draft

SUBMIT_SWEEP, SUBMIT_TOKENIZE = "submit sweep", "submit tokenize"
TEXT_HELP = "The text to read: a file, a folder, a URL or a quoted glob. May repeat."


def _refuse_unquoted_glob(context: click.Context, _: object, path: str | None) -> str | None:
    """Refuse `--corpus *.txt`, whose second file the shell would pass as the config."""
    if path and context.params.get("corpus"):
        given, last = PurePath(path), PurePath(context.params["corpus"][-1])
        alike = given.suffix == last.suffix and (given.suffix or given.parent == last.parent)
        if alike and given.suffix not in (".yaml", ".yml"):
            raise ConfigError(
                f"{path} follows --corpus, which takes one path. Put a glob in quotes, or give "
                "--corpus before each path."
            )
    return path


CONFIG_FILE = argument(
    "config",
    required=False,
    metavar="[CONFIG]",
    help="A YAML config file.",
    callback=_refuse_unquoted_glob,
)
OVERRIDES = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set a config key to a YAML value, such as run.workers=4.",
)
CORPUS_PATHS = click.option("--corpus", "--data", multiple=True, metavar="PATH", help=TEXT_HELP)
VOCAB_SIZES = click.option(
    "--vocab-size",
    multiple=True,
    metavar="N",
    help="The vocabulary size, with special tokens. Repeat it for several sizes.",
)
PRESET_NAME = click.option(
    "--preset",
    metavar="NAME",
    # The names are written out, since importing the presets would slow down --help.
    help="The preset to start from: multilingual (the default), gpt2, o200k, llama3, qwen2, "
    "deepseek-v3, llama2, gemma, bert, bert-cased, t5 or words.",
)
TOKENIZER_PATH = argument(
    "path", metavar="DIR", help="An output folder, a tokenizer.json or a hub name."
)
OUTPUT = click.option("--output", "-o", metavar="DIR", help="The folder to write.")
JOB_ADDRESS = click.option(
    "--address", metavar="URL", help="Run as a job on the Ray cluster with this dashboard."
)
NO_WAIT = click.option("--no-wait", is_flag=True, help="Print the job's id and exit.")
ADD_SPECIAL_TOKENS = click.option(
    "--add-special-tokens/--no-add-special-tokens",
    default=True,
    show_default=True,
    help="Add the tokens of the tokenizer's template, such as a leading bos.",
)
QUIET = click.option("--quiet", "-q", is_flag=True, help="Show only warnings and errors.")


def draft_config(path: str | None, overrides: Sequence[str], **flags: object) -> Draft:
    """The config file, changed by the flags that were given and then by `--set`."""
    from isotok.config.loading import Draft

    try:
        draft = Draft(path)
    except ConfigError:
        if path and _is_text(Path(path)):
            message = f"{path} is not a config. To read it as text, give --corpus {quote(path)}."
            raise ConfigError(message) from None
        raise
    for key, value in flags.items():
        if value not in (None, ()):
            draft.put((key,), value, f"--{key.replace('_', '-')}")
    for override in overrides:
        draft.override(override)
    if path is None and "corpus" not in draft.data:
        raise ConfigError("Name a config file, or give --corpus. `isotok init` prints a config.")
    return draft


def _is_text(path: Path) -> bool:
    """Whether a path that failed as a config is more likely a corpus."""
    if path.suffix in (".yaml", ".yml", ".json") or not os.path.isfile(path):
        return os.path.isdir(path)
    with path.open("rb") as file:
        return not re.search(rb"(?m)^\W*(corpus|vocab_size|preset)\W*:", file.read(1 << 16))


def finish_with_output(draft: Draft) -> Config:
    """Validate the config. It must have an output, or the command would keep nothing."""
    config = draft.finish()
    if config.output is None:
        raise config.error(("output",), "Say where to write: give -o DIR, or set output.")
    return config
