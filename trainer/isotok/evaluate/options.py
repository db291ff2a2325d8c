"""The options in which some tokenizers differ, which tell a reader what each one is."""

import json
from collections.abc import Sequence
from typing import Any

from isotok.output_folder.manifest import MANIFEST, parsed
from isotok.text.specs import Spec, flatten, split_name
from isotok.tokenizer import Tokenizer

UNSET = "none"
_LEFT_OUT = {
    "vocab_size", "normalizer", "pre_tokenizer", "post_processor", "decoder", "roles",
    "tokenizer_config", "special_position", "on_shortfall",
}  # fmt: skip
"""The options of a manifest that are shown from tokenizer.json, or that change no figure."""


def differing_options(tokenizers: Sequence[Tokenizer]) -> list[dict[str, str]]:
    """Each tokenizer's value of every option on which they do not all agree."""
    manifests = [parsed(tokenizer.files.get(MANIFEST, b"")) for tokenizer in tokenizers]
    found = list(map(_options, tokenizers, manifests))
    # Where the words are cut alike, different word counts mean another corpus or other weights.
    # Each version of the manifest has a hash of its own.
    tables = {
        (
            (tokenizer.pipeline.fingerprint, manifest.get("format_version") == 1),
            str(manifest["word_table_xxh3"]),
        )
        for tokenizer, manifest in zip(tokenizers, manifests, strict=True)
        if manifest.get("word_table_xxh3")
    }
    if len(tables) > len(dict(tables)):
        for options, manifest in zip(found, manifests, strict=True):
            options["hash of the word counts"] = str(manifest.get("word_table_xxh3") or UNSET)[:8]
    keys = dict.fromkeys(key for options in found for key in options)
    differing = [key for key in keys if len({options.get(key, UNSET) for options in found}) > 1]
    return [{key: options.get(key, UNSET) for key in differing} for options in found]


def _options(tokenizer: Tokenizer, manifest: dict[str, Any]) -> dict[str, str]:
    document = tokenizer.parsed.document
    split = document["pre_tokenizer"]
    options = {
        "vocab_size": len(tokenizer),
        "normalizer": _steps(document["normalizer"]),
        "split": split_name(split) or _steps(split),
        "model": document["model"]["type"].lower(),
        "byte_fallback": bool(tokenizer.parsed.fallback_bytes),
    }
    options |= {key: value for key, value in manifest["options"].items() if key not in _LEFT_OUT}
    return {key: _shown(value) for key, value in options.items()}


def _steps(component: Spec | None) -> str:
    """Each step's type, followed by its pattern if it has one."""
    steps = ([step["type"], *step.get("pattern", {}).values()] for step in flatten(component))
    return ", ".join(map(" ".join, steps)) or UNSET


def _shown(value: Any) -> str:
    """A value as text. A list gives only its length, since it may be long or private."""
    if isinstance(value, list):
        return f"{len(value):,} listed"
    if isinstance(value, dict) and "sha256" in value:
        return f"list {str(value['sha256'])[:8]}"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_shown(item)}" for key, item in value.items()) or "true"
    return value if isinstance(value, str) else json.dumps(value)
