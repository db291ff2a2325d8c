"""The four formats of `model` in a tokenizer.json, and a native encoder for each."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from isotok._core import NO_TOKEN, Encoder, merge_ids
from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS
from isotok.common.strings import Strings
from isotok.errors import InputError

Format = Literal["BPE", "WordPiece", "Unigram", "WordLevel"]
FORMATS: tuple[Format, ...] = get_args(Format)

Model = Mapping[str, Any]
Ids = Mapping[str, int]

MAX_VOCAB_SIZE = 1 << 24

UNKNOWN_PENALTY = 10.0
"""How far below the lowest score Unigram puts a character that it does not know."""


def build_encoder(model: Model, byte_level: bool, without: Iterable[str] = ()) -> Encoder:
    """The native encoder for the `model` of a tokenizer.json. No text matches `without`."""
    ids = dict(entries_of(model))
    if (unknown := model.get("unk_id")) is None:
        unknown = ids.get(model.get("unk_token", ""), NO_TOKEN)
    for token in without:
        del ids[token]
    return _BUILDERS[model["type"]](
        model,
        ids,
        tokens=Strings.of(ids),
        ids=_array(ids.values()),
        byte_map=Strings.of(ALPHABET if byte_level else ""),
        unknown=unknown,
    )


def encode_words(encoder: Encoder, words: Strings) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Encode texts that are each one word. Returns all ids, and where each word's ids begin."""
    return encoder.encode(words, np.full(len(words), -1, np.int32), None)


def entries_of(model: Model) -> Iterable[tuple[str, int]]:
    """The model's own tokens and their ids."""
    if model["type"] == "Unigram":
        return ((token, id) for id, (token, _) in enumerate(model["vocab"]))
    return cast(Ids, model["vocab"]).items()


def merged(model: Model) -> list[str]:
    """The token that each merge makes."""
    skip = len(model.get("continuing_subword_prefix") or "")
    return [left + right[skip:] for left, right in model["merges"]]


def merges_as_ids(model: Model) -> NDArray[np.uint32]:
    """A row for each merge: its left token, its right one and its result."""
    vocab = model["vocab"]
    return _merges_and_seams(model, Strings.of(vocab), _array(vocab.values()))[0]


def _merges_and_seams(
    model: Model, tokens: Strings, ids: NDArray[np.uint32]
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    halves = Strings.of(chain.from_iterable(model["merges"]))
    prefix = model.get("continuing_subword_prefix") or ""
    merges, seams = merge_ids(tokens, ids, halves, len(prefix.encode()))
    if (is_missing := merges == NO_TOKEN).any():
        row, column = divmod(int(is_missing.argmax()), 3)
        left, right = model["merges"][row]
        missing = (left, right, merged(model)[row])[column]
        raise InputError(
            f"merge {row + 1}, {left!r} + {right!r}, needs the token {missing!r}, which the "
            "vocabulary lacks. Check that the two belong together."
        )
    return merges.reshape(-1, 3), seams


def _bpe(model: Model, ids: Ids, /, **common: Any) -> Encoder:
    merges, seams = _merges_and_seams(model, common["tokens"], common["ids"])
    return Encoder.bpe(
        **common,
        fallback=_fallback(model, ids),
        merges=merges,
        seams=seams,
        prefix=model.get("continuing_subword_prefix") or "",
        suffix=model.get("end_of_word_suffix") or "",
        fuse_unknown=bool(model.get("fuse_unk")),
        whole_words=bool(model.get("ignore_merges")),
    )


def _unigram(model: Model, ids: Ids, /, **common: Any) -> Encoder:
    scores = np.array([_as_loaded(score) for _, score in model["vocab"]], np.float64)
    return Encoder.unigram(
        **common,
        fallback=_fallback(model, ids),
        scores=scores,
        unknown_score=float(scores.min()) - UNKNOWN_PENALTY,
    )


def _word_piece(model: Model, ids: Ids, /, **common: Any) -> Encoder:
    return Encoder.word_piece(
        **common,
        prefix=model.get("continuing_subword_prefix", "##"),
        max_characters=model.get("max_input_chars_per_word", 100),
    )


def _word_level(model: Model, ids: Ids, /, **common: Any) -> Encoder:
    return Encoder.word_level(**common)


_BUILDERS: dict[str, Callable[..., Encoder]] = {
    "BPE": _bpe,
    "Unigram": _unigram,
    "WordPiece": _word_piece,
    "WordLevel": _word_level,
}


def _as_loaded(score: float) -> float:
    """The score as `tokenizers` reads it: its digits, rounded, then scaled by a power of ten.

    For about one score in seven, the result differs from the exact value in its last bit. That bit
    decides between "aa a" and "a aa".
    """
    digits, _, exponent = repr(float(score)).partition("e")
    whole, _, fraction = digits.partition(".")
    places = len(fraction) - int(exponent or 0)
    return float(whole + fraction) / float(f"1e{places}") if places >= 0 else score


def _fallback(model: Model, ids: Ids) -> NDArray[np.uint32]:
    tokens = FALLBACK_TOKENS if model.get("byte_fallback") else ()
    return _array(ids.get(token, NO_TOKEN) for token in tokens)


def _array(values: Iterable[int]) -> NDArray[np.uint32]:
    return np.fromiter(values, np.uint32)
