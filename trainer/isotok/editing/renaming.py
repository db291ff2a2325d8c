"""Gives reserved and special tokens new texts, in every place that names them."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import Any

from isotok.errors import ConfigError, shown
from isotok.text import AddedToken, post_processors
from isotok.text.model_formats import merged
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file import TokenizerFile, tokenizer_config
from isotok.tokenizer_file.names import CLASS_FILES
from isotok.tokenizer_file.parsing import Json, added_entry

_UNUSED = re.compile(r"\[unused\d+\]|<unused\d+>")
"""The reserved tokens of BERT and Gemma, which their files list among the learned tokens."""


def renamed(base: TokenizerFile, names: Mapping[str, str]) -> TokenizerFile:
    """`base` with each key of `names` replaced by its value, at the same id."""
    _check_names(base, names)
    document = base.document
    added = {entry["content"]: entry for entry in document["added_tokens"]}
    for old in sorted(names.keys() - added.keys(), key=base.ids.__getitem__):
        added[old] = added_entry({"id": base.ids[old], **asdict(AddedToken(old))})
    ids = {names.get(token, token): id for token, id in base.ids.items()}
    template = post_processors.with_tokens(document["post_processor"], lambda t: names.get(t, t))
    document = document | {
        "added_tokens": [entry | {"content": names.get(t, t)} for t, entry in added.items()],
        "padding": document["padding"] and _with_names(document["padding"], ["pad_token"], names),
        "post_processor": post_processors.with_ids(template, ids),
        "model": _model(base.model, names),
    }
    carried = {name: base.carried[name] for name in CLASS_FILES if name in base.carried}
    return replace(base, document=document, config=_config(base, names), carried=carried)


def require_same_text(base: Tokenizer, edited: Tokenizer, names: Mapping[str, str]) -> None:
    """Refuse a new name that does not encode to its id, or that the decoder would garble."""
    for old, new in names.items():
        id = base.parsed.ids[old]
        if id not in edited.encode(new, add_special_tokens=False).ids:
            raise _refusal(old, f"{shown(new)} would not encode to it. Choose another name.")
        before, after = (t.decode([id], keep_special_tokens=True).strip() for t in (base, edited))
        if before == old.strip() and after != new.strip():
            raise _refusal(
                old, f"{shown(new)} would decode as {shown(after)}. Choose another name."
            )


def _check_names(base: TokenizerFile, names: Mapping[str, str]) -> None:
    added = [token.content for token in base.added]
    in_merges = set()
    if base.format == "BPE":
        in_merges = {*merged(base.model), *(part for pair in base.model["merges"] for part in pair)}
    taken = set(base.ids)
    for old, new in names.items():
        if old not in base.ids:
            near = get_close_matches(old[:100], added, 1)
            remedy = f"Did you mean {shown(near[0])}?" if near else "Name a reserved token."
            raise _refusal(old, f"there is no such token. {remedy}")
        is_alphabet = len(old) == 1 or base.ids[old] in base.fallback_bytes
        if not (old in added or _UNUSED.fullmatch(old)) or old in in_merges or is_alphabet:
            raise _refusal(
                old,
                "ordinary text encodes to it. Rename a reserved token, or add one with `extend`.",
            )
        if new in taken:
            raise _refusal(old, f"another token is {shown(new)} already. Choose another name.")
        taken.add(new)


def _refusal(old: str, reason: str) -> ConfigError:
    return ConfigError(f"Cannot rename {shown(old)}: {reason}")


def _model(model: Json, names: Mapping[str, str]) -> Json:
    if model["type"] == "Unigram":
        return model | {"vocab": [[names.get(t, t), score] for t, score in model["vocab"]]}
    vocab = {names.get(token, token): id for token, id in model["vocab"].items()}
    return _with_names(model, ["unk_token"], names) | {"vocab": vocab}


def _config(base: TokenizerFile, names: Mapping[str, str]) -> Json:
    # A role that the class supplies must be stated once its token has another name.
    implied = {f"{role}_token": token for role, token in base.roles.items() if token in names}
    config = implied | base.config
    return _with_names(config, [key for key, _ in tokenizer_config.named_tokens(config)], names)


def _with_names(section: Json, keys: list[str], names: Mapping[str, str]) -> Json:
    """A section with new names under `keys`, each of which holds a token or several."""

    def follow(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: follow(token) for key, token in value.items()}
        if isinstance(value, list):
            return list(map(follow, value))
        return names.get(value, value)

    return section | {key: follow(section[key]) for key in set(keys) if key in section}
