"""Reads a SentencePiece `.model` file as the `tokenizer.json` that gives the same ids."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from isotok.errors import InputError, IsotokError
from isotok.formats.sentencepiece import proto, rules, ties
from isotok.formats.sentencepiece.proto import TokenType
from isotok.formats.sentencepiece.spacing import BYTE_SPLIT, MARK, WORD_STARTS, Spacing
from isotok.formats.transformers.classes import bos_eos_template
from isotok.text.patterns.parser import MAX_SIZE
from isotok.text.specs import Spec
from isotok.tokenizer_file.parsing import Json

_USUAL_PIECES = {"bos": b"<s>", "eos": b"</s>", "pad": b"<pad>"}
_MAX_PIECE_BYTES = 8000  # SentencePiece's own limit.


class _Piece(NamedTuple):
    text: str
    score: float
    type: TokenType


def convert(raw: bytes, origin: str, config: Mapping[str, Any]) -> tuple[Json, dict[str, str]]:
    """The `tokenizer.json`, and each role's token. `config` says whether to add bos and eos."""
    try:
        return _convert(raw, config)
    except IsotokError as error:
        raise InputError(f"{origin} cannot be read with SentencePiece's ids: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{origin} is a damaged SentencePiece model ({error}). Copy or download it again."
        ) from None


def _convert(raw: bytes, config: Mapping[str, Any]) -> tuple[Json, dict[str, str]]:
    fields = list(proto.fields_of(raw))
    pieces = [_piece(value) for number, value in fields if number == proto.PIECE]
    parts = dict(fields)
    if proto.TRAINER not in parts or proto.NORMALIZER not in parts:
        raise ValueError("its settings are missing")
    trainer, normalizer, denormalizer = (
        dict(proto.fields_of(parts.get(number, b"")))
        for number in (proto.TRAINER, proto.NORMALIZER, proto.DENORMALIZER)
    )
    texts = {kind: [p.text for p in pieces if p.type == kind] for kind in TokenType}
    ids = {piece.text: id for id, piece in enumerate(pieces)}
    if len(ids) < len(pieces) or len(texts[TokenType.UNKNOWN]) != 1:
        raise ValueError("it needs distinct pieces, and one unknown piece")
    spacing = Spacing(
        normalizer.get(proto.CHARSMAP, b""),
        bool(normalizer.get(proto.ADD_DUMMY_PREFIX, True)),
        bool(normalizer.get(proto.REMOVE_EXTRA_SPACES, True)),
        bool(trainer.get(proto.SPACE_AS_SUFFIX)),
        tuple(sorted(texts[TokenType.USER_DEFINED])),
    )
    kind = {n: name for name, n in proto.MODEL_TYPES.items()}[trainer.get(proto.MODEL_TYPE, 1)]
    _refuse_inexpressible(kind, normalizer, texts[TokenType.UNUSED], spacing)
    if denormalizer.get(proto.CHARSMAP):
        raise InputError(
            "it has denormalization rules, which tokenizer.json cannot apply when it decodes. "
            "To decode without them, clear the model's denormalizer_spec."
        )

    (unknown,) = texts[TokenType.UNKNOWN]
    added: list[Json] = [
        {"content": text, "special": True} for text in (unknown, *texts[TokenType.CONTROL])
    ]
    changes_text = spacing.charsmap or spacing.adds_space or spacing.removes_extra_spaces
    if kind == "BPE" and not changes_text:
        # Nothing here treats the ends of a text differently, so symbols can be added tokens.
        normalized = any(MARK in symbol for symbol in spacing.symbols)
        added += ({"content": symbol, "normalized": normalized} for symbol in spacing.symbols)
        spacing = replace(spacing, symbols=())
    roles = {"unk": unknown}
    for role, usual in _USUAL_PIECES.items():
        text = trainer.get(proto.ROLE_FIELDS[role][1], usual).decode()
        if text in texts[TokenType.CONTROL]:
            roles[role] = text

    byte_fallback = bool(trainer.get(proto.BYTE_FALLBACK))
    tables: Json
    if kind == "BPE":
        model = {"unk_token": unknown, "fuse_unk": True, "ignore_merges": bool(spacing.symbols)}
        tables = {"vocab": ids, "merges": _merges(pieces)}
    else:
        model, tables = {"unk_id": ids[unknown]}, {"vocab": [[p.text, _score(p)] for p in pieces]}
    entries = [entry | {"id": ids[entry["content"]]} for entry in added]
    document = {
        "added_tokens": sorted(entries, key=lambda entry: entry["id"]),
        "normalizer": spacing.normalizers(),
        "pre_tokenizer": _splits(kind, spacing, texts) or None,
        "post_processor": bos_eos_template(roles, ids, config),
        "decoder": _decoders(spacing, byte_fallback),
        "model": {"type": kind, **model, "byte_fallback": byte_fallback, **tables},
    }
    return document, roles


def _piece(raw: bytes) -> _Piece:
    fields = dict(proto.fields_of(raw))
    text, score = fields.get(proto.TEXT, b""), float(fields.get(proto.SCORE, 0))
    if not 0 < len(text) <= _MAX_PIECE_BYTES or not math.isfinite(score):
        raise ValueError("a piece is empty or too long, or has no finite score")
    return _Piece(text.decode(), score, TokenType(fields.get(proto.TYPE, TokenType.NORMAL)))


def _refuse_inexpressible(
    kind: str, normalizer: Mapping[int, Any], unused: list[str], spacing: Spacing
) -> None:
    if kind not in ("BPE", "Unigram"):
        raise InputError(f"its model_type is {kind}. Only bpe and unigram are read.")
    if not normalizer.get(proto.ESCAPE_SPACES, True):
        raise InputError("it has escape_whitespaces=false, which is not supported.")
    if unused:
        raise InputError(
            f"it has unused pieces, such as {unused[0]!r}. Use the model from before SetVocabulary."
        )
    for symbol in spacing.symbols:
        if " " in symbol:
            raise InputError(
                f"{symbol!r} in its user_defined_symbols holds a space, so SentencePiece never "
                f"gives it. Train with {MARK} in place of the space."
            )


def _merges(pieces: list[_Piece]) -> list[list[str]]:
    """The merges that act like SentencePiece's BPE, which has only scores.

    SentencePiece joins any two neighbours that make a piece: best score first, then leftmost.
    Merges of equal score, as in Llama's runs of spaces, are ordered by longest left side instead.
    """
    scores = {piece.text: piece.score for piece in pieces if piece.type == TokenType.NORMAL}
    others = {piece.text for piece in pieces if piece.type == TokenType.USER_DEFINED}
    merges = []
    for text in scores:
        for cut in range(1, len(text)):
            sides = [text[:cut], text[cut:]]
            missing = [side for side in sides if side not in scores]
            if not missing:
                merges.append(sides)
            elif all(len(side) == 1 and side not in others for side in missing):
                raise InputError(
                    f"its piece {text!r} is merged from {missing[0]!r}, which is no piece. "
                    "Add that character to the model."
                )
    merges.sort(key=lambda sides: (-scores["".join(sides)], -len(sides[0])))
    if rivals := ties.find_rivals([(left, right) for left, right in merges], scores):
        raise InputError(
            f"its pieces {rivals[0]!r} and {rivals[1]!r} compete at one score. SentencePiece then "
            "merges whichever is leftmost in the text, which tokenizer.json cannot do. To accept "
            "other ids for some texts, give each piece a score of its own."
        )
    return merges


def _score(piece: _Piece) -> float:
    """A piece's Unigram score. SentencePiece scores a user-defined symbol above all others."""
    is_symbol = piece.type == TokenType.USER_DEFINED
    return (len(piece.text.encode()) - 1) / 10 if is_symbol else piece.score


def _splits(kind: str, spacing: Spacing, texts: Mapping[TokenType, list[str]]) -> list[Spec]:
    if kind == "BPE" and not spacing.symbols:
        return []
    if kind == "BPE" and len(rules.any_of(spacing.symbols)) > MAX_SIZE:
        raise InputError(
            f"its user_defined_symbols come to over {MAX_SIZE:,} characters. "
            "Make the ones that text never holds control_symbols."
        )
    splits = [spacing.symbol_split()] if kind == "BPE" else []
    matched = [*texts[TokenType.NORMAL], *spacing.symbols]
    if texts[TokenType.BYTE] and not any("<0" in text for text in matched):
        splits.append(BYTE_SPLIT)
    # Where no piece spans two words, splitting changes no id, and lets encoders cache each word.
    if MARK in matched and not any(MARK in text[1:] for text in matched):
        splits.append(WORD_STARTS)
    return splits


def _decoders(spacing: Spacing, byte_fallback: bool) -> list[Spec]:
    decoders = [rules.replace(" ", String=MARK)]
    if byte_fallback:
        decoders.append({"type": "ByteFallback"})
    decoders.append({"type": "Fuse"})
    if spacing.adds_space and not spacing.space_is_suffix:
        decoders.append({"type": "Strip", "start": 1})
    return decoders
