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

_MORE = "".join(f"more text, number {number}\n" for number in range(99))
_RECORDS = '{"text": "one record"}\n'


def _beside(*sources):
    return {"corpus": ["docs.jsonl", *sources]}


UPGRADES = {
    "readme": Upgrade(
        _beside("more"),
        "list each as a source",
        _beside("more/a.jsonl", "more/README.md"),
        "43e161427dcf711d",
        {"more/a.jsonl": _RECORDS, "more/README.md": _MORE},
        is_refused=False,
    ),
    "splits": Upgrade(
        _beside("more"),
        "list each as a source",
        _beside("more/train.txt", "more/test.txt"),
        "8af175d056d1dbdb",
        {"more/train.txt": "some text", "more/test.txt": _MORE},
    ),
    "json-as-text": Upgrade(
        _beside("part-0"),
        "`format",
        _beside({"path": "part-0", "format": "text"}),
        "642ea25d07818f3f",
        {"part-0": '{"content": "a"}\n' * 99},
    ),
    "missing-field": Upgrade(
        _beside("a.jsonl"),
        "`on_error: skip`",
        _beside({"path": "a.jsonl", "on_error": "skip"}),
        "c38df3587851c963",
        {"a.jsonl": _RECORDS * 99 + '{"content": "a"}\n'},
    ),
    "tsv-quotes": Upgrade(
        _beside("a.tsv"),
        "`quoting: true`",
        _beside({"path": "a.tsv", "quoting": True}),
        "a006f5840f588e1f",
        {"a.tsv": "id\ttext\n" + '1\t"Hello."\n2\ta 5" nail\n' * 99},
    ),
    "empty-source": Upgrade(
        _beside("a.txt"), "the source", _beside(), "8a69b1bcfb66e29d", {"a.txt": ""}
    ),
    "unknown-group": Upgrade(
        {"corpus": {"path": "docs.jsonl", "group_by": "lang", "weight": {"none": 0}}},
        "Remove the ",
        {"corpus": {"path": "docs.jsonl", "group_by": "lang"}},
        "8a69b1bcfb66e29d",
    ),
    "far-holdout": Upgrade(
        {"corpus": "a.txt", "holdout": 0.001, "vocab_size": 270},
        "remove `holdout`",
        {"holdout": None},
        "5b263a53ea99ab9f",
        {"a.txt": _MORE},
    ),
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
