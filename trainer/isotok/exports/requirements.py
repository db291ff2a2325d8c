"""Conditions that several exports put on a tokenizer, and what an export gives back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from isotok.byte_level import ALPHABET, FALLBACK_TOKENS, unspell
from isotok.models.formats import build_encoder, merged
from isotok.strings import Strings
from isotok.text.specs import Spec
from isotok.tokenizer_file import TokenizerFile


class Refusal(Exception):
    """Why another program would give other ids. In the message, "it" is that program."""


class Rendered(NamedTuple):
    files: dict[str, bytes]
    note: str | None = None
    warning: str | None = None


def names(chain: Sequence[Spec]) -> str:
    return ", ".join(spec["type"] for spec in chain) or "none"


def is_byte_level(tokenizer: TokenizerFile) -> bool:
    return any(spec["type"] == "ByteLevel" for spec in tokenizer.pre_tokenizers)


def require_no_affixes(tokenizer: TokenizerFile) -> None:
    if tokenizer.prefix or tokenizer.suffix:
        raise Refusal("it has no continuing_subword_prefix or end_of_word_suffix.")


def require_no_normalizer(tokenizer: TokenizerFile) -> None:
    if tokenizer.normalizers:
        raise Refusal(
            f"it would not apply the normalizer ({names(tokenizer.normalizers)}). "
            "Train with `normalizer: null`."
        )


def require_plain_added_tokens(tokenizer: TokenizerFile) -> None:
    for token in tokenizer.added:
        for flag in ("lstrip", "rstrip", "single_word"):
            if getattr(token, flag):
                raise Refusal(f"it would ignore `{flag}` on {token.content!r}. Drop that flag.")


def tokens_in_id_order(tokenizer: TokenizerFile) -> list[str]:
    tokens = tokenizer.tokens
    try:
        return [tokens[id] for id in range(len(tokens))]
    except KeyError as gap:
        raise Refusal(f"it numbers tokens by their place, and no token has id {gap}.") from None


def ordinary_tokens(tokenizer: TokenizerFile) -> dict[str, int]:
    """Those that the model finds in text: not added, unknown or fallback tokens."""
    others = {token.content for token in tokenizer.added} | {tokenizer.unknown}
    others.update(FALLBACK_TOKENS if tokenizer.byte_fallback else ())
    return {token: id for token, id in tokenizer.ids.items() if token not in others}


def require_all_bytes(tokenizer: TokenizerFile) -> None:
    byte_tokens = ALPHABET if tokenizer.pipeline.byte_level else FALLBACK_TOKENS
    for byte, token in enumerate(byte_tokens):
        if token not in tokenizer.ids:
            raise Refusal(f"it needs a token for every byte, and 0x{byte:02X} has none.")


def require_ids_in_merge_order(tokenizer: TokenizerFile) -> None:
    ids, ordinary = tokenizer.ids, ordinary_tokens(tokenizer)
    results = merged(tokenizer.model)
    for earlier, later in pairwise(results):
        if ids[earlier] > ids[later]:
            raise Refusal(
                f"it merges in the order of the ids, but {earlier!r} (id {ids[earlier]}) "
                f"is merged before {later!r} (id {ids[later]})."
            )
    for token in results:
        if token not in ordinary:
            raise Refusal(f"it cannot reach the added token {token!r} by merging.")


def require_reachable(tokenizer: TokenizerFile) -> None:
    """A program that looks tokens up by their text agrees only if the merges make every token."""
    byte_level = tokenizer.pipeline.byte_level
    tokens = ordinary_tokens(tokenizer)
    encoder = build_encoder(tokenizer.model | {"ignore_merges": False}, byte_level)
    words = Strings.of((unspell(token) or b"") if byte_level else token for token in tokens)
    ids, first = encoder.encode(words, np.full(len(words), -1, np.int32), None)
    for (token, id), (start, stop) in zip(tokens.items(), pairwise(first.tolist()), strict=True):
        if ids[start:stop].tolist() != [id]:
            raise Refusal(
                f"it finds tokens by their text, but the merges never make {token!r}. "
                "`isotok prune` removes such tokens."
            )
