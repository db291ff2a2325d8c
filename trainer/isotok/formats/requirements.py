"""The checks that several exports share, and the types of an export's result."""

from collections.abc import Collection, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS
from isotok.common.strings import Strings
from isotok.text.model_formats import merged
from isotok.text.specs import Spec
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.spellings import spelled_bytes
from isotok.tokenizer_file.token_graph import Bpe


class Refusal(Exception):
    """Why another program would give other ids. In the message, "it" is that program."""


class Rendered(NamedTuple):
    """An export's files by name, with a note and a warning for the user."""

    files: dict[str, bytes]
    note: str | None = None
    warning: str | None = None


def names(chain: Sequence[Spec]) -> str:
    """The types of a pipeline's steps, for a message."""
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
    """The ids of the tokens that are not added, unknown or byte fallback tokens."""
    others = {token.content for token in tokenizer.added} | {tokenizer.unknown}
    others.update(FALLBACK_TOKENS if tokenizer.byte_fallback else ())
    ordinary = tokenizer.ids.copy()
    for token in ordinary.keys() & others:
        del ordinary[token]
    return ordinary


def require_all_bytes(tokenizer: TokenizerFile) -> None:
    byte_tokens = ALPHABET if tokenizer.pipeline.byte_level else FALLBACK_TOKENS
    for byte, token in enumerate(byte_tokens):
        if token not in tokenizer.ids:
            raise Refusal(f"it needs a token for every byte, and 0x{byte:02X} has none.")


def merge_order(tokenizer: TokenizerFile) -> list[str]:
    """The tokens that merges make, in order, for a program that ranks tokens and has no merges."""
    ordinary = ordinary_tokens(tokenizer)
    results = merged(tokenizer.model)
    for token in filterfalse(ordinary.__contains__, results):
        raise Refusal(f"it cannot reach the added token {token!r} by merging.")
    return results if len(set(results)) == len(results) else Bpe(tokenizer).merge_order()


def require_reachable(tokenizer: TokenizerFile, exempt: Collection[str] = ()) -> None:
    """Refuse a token that no merge makes, since looking up whole words would still find it."""
    for token, _ in _unmade(tokenizer):
        if token not in exempt:
            raise _never_made(token)


def require_no_unlisted_merges(tokenizer: TokenizerFile) -> None:
    """Refuse a token that the merges do not make, but that joining any two neighbours would.

    tiktoken and SentencePiece have no list of merges. They join any neighbours that spell a token.
    """
    for token, parts in _unmade(tokenizer):
        if len(parts) < 3 or "".join(parts) != token:
            raise _never_made(token)


def _unmade(tokenizer: TokenizerFile) -> Iterator[tuple[str, list[str]]]:
    """Each token that the merges never make, with the tokens that they give for its text."""
    ordinary = ordinary_tokens(tokenizer)
    tokens, ids = list(ordinary), np.fromiter(ordinary.values(), np.int64)
    words = spelled_bytes(tokens) if tokenizer.pipeline.byte_level else Strings.of(tokens)
    found, first = Bpe(tokenizer).apply_merges(words)
    is_made = (np.diff(first) == 1) & (np.append(found, 0)[first[:-1]] == ids)
    for row in np.flatnonzero(~is_made).tolist():
        if tokens[row]:
            parts = found[first[row] : first[row + 1]].tolist()
            yield tokens[row], [tokenizer.tokens[part] for part in parts]


def _never_made(token: str) -> Refusal:
    return Refusal(
        f"it finds tokens by their text, but the merges never make {token!r}. "
        "`isotok prune` removes such tokens."
    )
