"""The commented config that `isotok init` prints."""

import json
import textwrap

from isotok.config.loading import load
from isotok.config.presets import PRESET_FOR_FORMAT, PRESET_NAMES, preset
from isotok.config.resolving import resolve

# A line that starts with "#" and no space is a setting, and works once the "#" is removed.
_TEXT = """\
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
#on_shortfall: pad  # if the corpus cannot fill it: warn, error or pad

# These are the preset's own. Listed in id order, and always in quotes.
#special_tokens: {tokens}
#roles: {roles}
#special_position: {position}
#reserved_tokens: 16  # spare special tokens, to give a meaning later
#added_tokens: ["<br>"]  # kept whole, but not special

#min_word_count: 2  # drops rare words, which saves memory
#max_token_length: 32

# Nothing under `run` changes the result.
run:
  executor: auto  # local (threads) or ray
  #memory: 8GB  # the budget for each machine
  #work_dir: work  # keeps counts, to resume or to try another size

output: out
"""


def starter(name: str | None) -> str:
    keys = {"corpus": "data", "vocab_size": 32768, "preset": name or PRESET_FOR_FORMAT["BPE"]}
    config = load(keys)
    base = preset(config.preset or PRESET_FOR_FORMAT["BPE"])
    return _TEXT.format(
        presets=textwrap.fill(
            f"One of {', '.join(PRESET_NAMES)}.", 80, initial_indent="# ", subsequent_indent="# "
        ),
        name=config.preset,
        tokens=json.dumps([token.content for token in base.first + base.last]),
        roles=json.dumps(dict(base.roles)),
        position=resolve(config).given_tokens.position,
    )
