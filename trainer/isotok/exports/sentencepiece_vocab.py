"""A tokenizer as SentencePiece and GGUF store it: a score and a type for each token, no merges."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from enum import IntEnum

from isotok.byte_level import FALLBACK_TOKENS
from isotok.exports import requirements
from isotok.exports.charsmap import compile_charsmap
from isotok.exports.requirements import Refusal, names
from isotok.text.specs import Spec
from isotok.tokenizer_file import TokenizerFile

MARK = "▁"
_PREPEND = {"type": "Prepend", "prepend": MARK}
_REPLACE = {"type": "Replace", "pattern": {"String": " "}, "content": MARK}
_SPLIT = [
    {"type": "WhitespaceSplit"},
    {"type": "Metaspace", "replacement": MARK, "prepend_scheme": "always", "split": True},
]


class TokenType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    BYTE = 6


@dataclass(frozen=True)
class Spacing:
    """The three settings that make up SentencePiece's whole normalizer and pre-tokenizer."""

    unicode_form: Spec | None
    adds_prefix: bool
    splits_at_spaces: bool

    @classmethod
    def of(cls, tokenizer: TokenizerFile) -> Spacing:
        requirements.require_no_affixes(tokenizer)
        normalizers, split = tokenizer.normalizers, tokenizer.pre_tokenizers
        has_form = normalizers and normalizers[0]["type"] in ("NFC", "NFKC", "Precompiled")
        form = normalizers.pop(0) if has_form else None
        if not split and normalizers in ([_REPLACE], [_PREPEND, _REPLACE]):
            return cls(form, adds_prefix=_PREPEND in normalizers, splits_at_spaces=False)
        if not normalizers and split == _SPLIT:
            return cls(form, adds_prefix=True, splits_at_spaces=True)
        raise Refusal(
            f"it cannot run this normalizer ({names(tokenizer.normalizers)}) and pre_tokenizer "
            f"({names(split)}). Use those of the llama2, gemma or t5 preset."
        )

    def charsmap(self) -> bytes:
        form = self.unicode_form
        if form and form["type"] == "Precompiled":
            return base64.b64decode(form["precompiled_charsmap"])
        if not form and not self.splits_at_spaces:
            return b""
        return compile_charsmap(form["type"] if form else None, self.splits_at_spaces)


def token_types(tokenizer: TokenizerFile) -> list[TokenType]:
    """The type of each token, in id order."""
    types = dict.fromkeys(FALLBACK_TOKENS if tokenizer.byte_fallback else (), TokenType.BYTE)
    for token in tokenizer.added:
        types[token.content] = TokenType.CONTROL if token.special else TokenType.USER_DEFINED
    if "unk" in tokenizer.roles:
        types[tokenizer.roles["unk"]] = TokenType.UNKNOWN
    return [
        types.get(token, TokenType.NORMAL) for token in requirements.tokens_in_id_order(tokenizer)
    ]


def scores(tokenizer: TokenizerFile, spacing: Spacing) -> list[float]:
    """The score of each token, in id order, if scores can stand for this model."""
    if "unk" not in tokenizer.roles:
        raise Refusal("it needs an unknown token. Give a special token the role `unk`.")
    model, size = tokenizer.model, len(tokenizer.tokens)
    if tokenizer.byte_fallback:
        requirements.require_all_bytes(tokenizer)
    for token in requirements.ordinary_tokens(tokenizer) if spacing.splits_at_spaces else ():
        if MARK in token[1:]:
            raise Refusal(f"it would match {token!r} across two words.")
    if tokenizer.format == "BPE":
        if not tokenizer.byte_fallback and not model.get("fuse_unk"):
            raise Refusal("it joins unknown characters into one token. Use `byte_fallback: true`.")
        requirements.require_ids_in_merge_order(tokenizer)
        requirements.require_reachable(tokenizer)
        return [-float(id) for id in range(size)]
    listed = [score for _, score in model["vocab"]]
    return listed + [0.0] * (size - len(listed))


def caveat(tokenizer: TokenizerFile) -> str | None:
    """The rare texts on which the ids may differ after all."""
    sentences = []
    if tokenizer.format == "Unigram":
        sentences.append(
            "SentencePiece and llama.cpp round Unigram scores in their own way, so where two "
            "splits of a word score the same (00 0 and 0 00) they may pick the other."
        )
    if Spacing.of(tokenizer).splits_at_spaces:
        sentences.append(f"A {MARK} in the text will count as a space.")
    if any(spec["type"] == "Precompiled" for spec in tokenizer.normalizers):
        sentences.append(
            "A letter with combining marks may be normalized differently, because tokenizer.json "
            "applies Precompiled to whole graphemes."
        )
    return " ".join(sentences) or None
