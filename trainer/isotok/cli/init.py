"""`isotok init` and `isotok schema`: help with writing a config."""

import json
import sys
import textwrap

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.errors import ConfigError

# A line that starts with "#" and no space is a setting, and works once the "#" is removed.
_EXAMPLE = """\
# Try it with `isotok check FILE`, then run `isotok train FILE`.
# Relative paths start at this file's folder. Remove a "#" to use the setting after it.

corpus:
  - path: data  # a file, a folder, a quoted glob, s3:// or gs://
    #field: text  # where the text is in JSONL, Parquet or CSV
    #unit: line  # plain text: document (the whole file), paragraph or line
    #on_error: skip  # for bad bytes and records: fail, skip or replace
    #weight: 2  # against the other sources

{presets}
preset: {name}
vocab_size: 32768  # the total, special tokens included
#on_shortfall: pad  # if the corpus cannot fill it: error, warn or pad
{splitting}
# These are the preset's own. Listed in id order, and always in quotes.
#special_tokens: {tokens}
#roles: {roles}
#special_position: {position}
#reserved_tokens: 16  # spare special tokens, to be given a meaning later
{added}
#max_distinct_words: 25000000  # learn from an unbiased sample, which saves memory

# Keep boilerplate and private text out of the tokens. `isotok audit out` shows what got in.
#deduplicate: true  # each distinct document counts once
#deduplicate_lines: true  # and so does each long line, such as a banner
#min_documents: 3  # no token from a document or two; encodes the corpus a few times
#forbidden_tokens: [{{pattern: '[0-9a-f]{{12}}'}}]  # texts or patterns that no token may contain
#max_token_length: 32
#holdout: 0.01  # documents to keep out of training, and to evaluate on

# Nothing under `run` changes the result.
run:
  executor: auto  # local (threads) or ray
  #memory: 8GB  # the budget for each machine
  #work_dir: work  # keeps counts, to resume or to try another size

output: out
"""
_SPLITTING = """
# Another split in place of the preset's. docs/guides/splits.md has all the options.
#split: {digits: 3, digits_from: right, newlines: apart}
#required_tokens: [{spaces: 16}]  # sure to exist; also texts, or {digits: 3}
#superwords: {after: 26000, span: letters}  # from this size on, tokens may span words
"""
"""The settings that only a byte-level preset takes."""


@click.command(cls=Command)
@options.PRESET_NAME
@click.option("--output", "-o", metavar="FILE", help="Write a new file, in place of stdout.")
def init(preset: str | None, output: str | None) -> None:
    """Print a commented config to start from."""
    text = _example(preset)
    if output is None:
        sys.stdout.write(text)
        return
    try:
        with open(output, "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise ConfigError(f"{output} exists. Move it away, or choose another name.") from None


@click.command(cls=Command)
def schema() -> None:
    """Print the JSON Schema of a config, for editors."""
    from isotok.config.json_schema import config_schema

    print(json.dumps(config_schema(), indent=2))


def _example(name: str | None) -> str:
    from isotok.config import load, presets, resolve
    from isotok.text.specs import find

    default = presets.PRESET_FOR_FORMAT["BPE"]
    config = load(corpus="data", vocab_size=32768, preset=name or default)
    base = presets.preset(config.preset or default)
    choices = f"One of {', '.join(presets.PRESET_NAMES)}."
    recipe = resolve(config)
    # `Prepend` would put a space after each added token, which training refuses.
    added = '#added_tokens: ["<br>"]  # kept whole, but not special\n'
    return _EXAMPLE.format(
        added="" if find("Prepend", recipe.normalizer) else added,
        splitting=_SPLITTING if recipe.byte_level else "",
        presets=textwrap.indent(textwrap.fill(choices, 78), "# "),
        name=config.preset,
        tokens=json.dumps([token.content for token in base.first + base.last]),
        roles=json.dumps(dict(base.roles)),
        position=recipe.given_tokens.position,
    )
