"""Configs that 0.2.0 trained and that now need a step from CHANGELOG.md to give the same bytes.

To add one, write its row with any `sha256`, and run this module with the release's Python, from
the project's root. It prints the start of each hash. It may therefore use only public names.
"""

import hashlib
import os
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import isotok
from tests.helpers import corpora


class Upgrade(NamedTuple):
    keys: dict
    """The config, less what `train` adds."""
    says: str
    """Text that stands in the changelog, and in the refusal."""
    step: dict
    """The keys that following that text sets."""
    sha256: str
    """The start of the hash of the release's tokenizer.json."""
    files: dict | None = None
    """The text of each file that the config needs, besides docs.jsonl."""
    is_refused: bool = True
    """False if the config still trains without the step, to other bytes."""


_BYTES = {"decoder": "ByteLevel"}
_LLAMA = {
    "decoder": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        "ByteFallback",
        "Fuse",
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
}

UPGRADES = {
    "unigram": Upgrade(
        {"model": "unigram", "vocab_size": 600},
        "`preset: t5`",
        {"preset": "t5"},
        "f853e8e9fc690859",
    ),
    "wordpiece": Upgrade(
        {"model": "wordpiece", "vocab_size": 600},
        "`preset: bert`",
        {"preset": "bert"},
        "778f2b8b20885a58",
    ),
    "whitespace": Upgrade(
        {"pre_tokenizer": "Whitespace"}, "`decoder:", {"decoder": None}, "94405c545792422e"
    ),
    "prefix-space": Upgrade(
        {"pre_tokenizer": "ByteLevel"}, "`decoder:", _BYTES, "4f41824d648e5440"
    ),
    "misread-token": Upgrade({"added_tokens": ["café"]}, "`decoder:", _BYTES, "0d87362b4a0a935e"),
    "space-after-token": Upgrade(
        {"preset": "llama2", "added_tokens": ["<br>"], "vocab_size": 700},
        "`decoder:",
        _LLAMA,
        "e947b0f816a48500",
    ),
    "alphabet": Upgrade(
        {"initial_alphabet": ["000"]},
        "initial_alphabet",
        {"initial_alphabet": None},
        "8a69b1bcfb66e29d",
    ),
    "no-unknown": Upgrade(
        {"pre_tokenizer": "Metaspace", "special_tokens": ["<s>"]},
        "`roles.unk: null`",
        {"roles": {"unk": None}},
        "c023e39896034f01",
    ),
    "chat-template": Upgrade(
        {"chat_template": "{{ a }"},
        "`chat_template: null`",
        {"chat_template": None},
        "8a69b1bcfb66e29d",
    ),
    "private": Upgrade(
        {"preset": "words", "vocab_size": 5, "corpus": "keys.txt"},
        "`allow_private_tokens: true`",
        {"allow_private_tokens": True},
        "d8acde9191c52a7f",
        {"keys.txt": "a b c d e " + "4eC39HqLyjWDarjtT1zdp7dc " * 3},
        is_refused=False,
    ),
    "idle-forbidden": Upgrade(
        {"forbidden_tokens": ["jo@example.org"]},
        "remove the entry",
        {"forbidden_tokens": []},
        "8a69b1bcfb66e29d",
    ),
    "shortfall": Upgrade(
        {"vocab_size": 9000}, "`on_shortfall: warn`", {"on_shortfall": "warn"}, "73f974e87157f647"
    ),
}


def write_inputs(upgrade):
    corpora.write_jsonl("docs.jsonl", corpora.records(20, seed=7))
    for name, text in (upgrade.files or {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def train(keys):
    """Train in the working directory, and return the start of the hash of tokenizer.json."""
    size = {} if "extend" in keys else {"vocab_size": 400}
    with warnings.catch_warnings(action="ignore", category=isotok.IsotokWarning):
        trained = isotok.train({"corpus": "docs.jsonl", "run": {"executor": "local"}} | size | keys)
    return hashlib.sha256(trained.files["tokenizer.json"]).hexdigest()[:16]


if __name__ == "__main__":
    for name, upgrade in UPGRADES.items():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_inputs(upgrade)
            print(name, train(upgrade.keys))
