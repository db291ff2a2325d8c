"""Every token of a tokenizer with its id, added tokens included."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from isotok.errors import InputError
from isotok.models.formats import entries_of
from isotok.progress import IsotokWarning
from isotok.text import AddedToken

MAX_ID = 2**31 - 1


@dataclass(frozen=True)
class Lexicon:
    ids: dict[str, int]
    tokens: dict[int, str]
    added: dict[AddedToken, int]
    special_ids: frozenset[int]
    unknown: str | None

    @classmethod
    def read(cls, document: Mapping[str, Any]) -> Lexicon:
        model = document["model"]
        entries = list(entries_of(model))
        ids = dict(entries)
        tokens: dict[int, str] = {}
        for token, id in sorted(entries, key=lambda entry: entry[1]):
            _claim(tokens, id, token)

        added: dict[str, AddedToken] = {}
        next_id = len(entries)
        for entry in document.get("added_tokens") or ():
            content = entry["content"]
            if content not in ids:
                _check_stated_id(entry, next_id, tokens)
                _claim(tokens, next_id, content)
                ids[content] = next_id
            next_id = max(next_id, ids[content] + 1)
            added[content] = AddedToken.from_entry(entry)

        unknown_id = model.get("unk_id")
        return cls(
            ids,
            tokens,
            {token: ids[content] for content, token in added.items()},
            frozenset(ids[content] for content, token in added.items() if token.special),
            model.get("unk_token") if unknown_id is None else tokens[unknown_id],
        )


def _claim(tokens: dict[int, str], id: int, token: str) -> None:
    if type(id) is not int or not 0 <= id <= MAX_ID:
        raise InputError(f"{token!r} has the id {id!r}. Ids are whole numbers from 0 to {MAX_ID}.")
    if tokens.setdefault(id, token) != token:
        raise _shared_id(id, tokens[id], token)


def _check_stated_id(entry: Mapping[str, Any], actual: int, tokens: Mapping[int, str]) -> None:
    """Loaders number an added token that the model lacks by its place, whatever the file says."""
    content, stated = entry["content"], entry.get("id", actual)
    if stated in tokens:
        raise _shared_id(stated, tokens[stated], content)
    if stated != actual:
        message = (
            f"The added token {content!r} gets id {actual}, as in `tokenizers`, not {stated}. "
            "List it in the model's vocabulary too, to fix its id."
        )
        warnings.warn(message, IsotokWarning, stacklevel=2)


def _shared_id(id: int, first: str, second: str) -> InputError:
    return InputError(f"{first!r} and {second!r} both have id {id}. Give one of them another.")
