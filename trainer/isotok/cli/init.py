"""`isotok init` and `isotok schema`: help with writing a config."""

import json
import sys
from typing import Annotated

import typer

from isotok.cli import options
from isotok.errors import ConfigError


def init(
    preset: options.PresetName = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write a new file, in place of stdout."
        ),
    ] = None,
) -> None:
    """Print a commented config to start from."""
    from isotok.config.starter import starter

    text = starter(preset)
    if output is None:
        sys.stdout.write(text)
        return
    try:
        with open(output, "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise ConfigError(f"{output} exists. Move it away, or choose another name.") from None


def schema() -> None:
    """Print the JSON Schema of a config, for editors."""
    from isotok.config import Config

    print(json.dumps(Config.model_json_schema(), indent=2))
