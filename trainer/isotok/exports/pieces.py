"""A tokenizer as SentencePiece sees it. GGUF borrows the same view."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from enum import IntEnum

from isotok.byte_level import FALLBACK_TOKENS
from isotok.exports import checks
from isotok.exports.charsmap import compile_charsmap
from isotok.exports.requirements import Design, Refusal, Step, names
from isotok.tokenizer_file.loaded import Loaded

MARK = "▁"
_PREPEND = {"type": "Prepend", "prepend": MARK}
_REPLACE = {"type": "Replace", "pattern": {"String": " "}, "content": MARK}
_SPLIT = [
    {"type": "WhitespaceSplit"},
    {"type": "Metaspace", "replacement": MARK, "prepend_scheme": "always", "split": True},
]


class Kind(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    BYTE = 6


@dataclass(frozen=True)
class Spacing:
    """The only pipeline that SentencePiece has."""

    unicode_form: Step | None
    adds_prefix: bool
    splits_at_spaces: bool

    @classmethod
    def of(cls, design: Design) -> Spacing:
        steps, split = list(design.normalizers), list(design.pre_tokenizers)
        has_form = steps and steps[0]["type"] in ("NFC", "NFKC", "Precompiled")
        form = steps.pop(0) if has_form else None
        if not split and steps in ([_REPLACE], [_PREPEND, _REPLACE]):
            return cls(form, adds_prefix=_PREPEND in steps, splits_at_spaces=False)
        if not steps and split == _SPLIT:
            return cls(form, adds_prefix=True, splits_at_spaces=True)
        raise Refusal(
            f"it cannot run this normalizer ({names(design.normalizers)}) and pre_tokenizer "
            f"({names(split)}). Use those of the llama2, gemma or t5 preset."
        )

    def charsmap(self) -> bytes:
        form = self.unicode_form
        if form and form["type"] == "Precompiled":
            return base64.b64decode(form["precompiled_charsmap"])
        if not form and not self.splits_at_spaces:
            return b""
        return compile_charsmap(form["type"] if form else None, self.splits_at_spaces)


def check(design: Design) -> Spacing:
    design.require_no_affixes()
    spacing = Spacing.of(design)
    if not design.has_unknown:
        raise Refusal("it needs an unknown token. Give a special token the role `unk`.")
    return spacing


def kinds(loaded: Loaded) -> list[Kind]:
    """The kind of each token, in id order."""
    fallback = FALLBACK_TOKENS if loaded.document["model"].get("byte_fallback") else ()
    kind_of = dict.fromkeys(fallback, Kind.BYTE)
    for token in loaded.lexicon.added:
        kind_of[token.content] = Kind.CONTROL if token.special else Kind.USER_DEFINED
    if "unk" in loaded.roles:
        kind_of[loaded.roles["unk"]] = Kind.UNKNOWN
    return [kind_of.get(token, Kind.NORMAL) for token in checks.tokens_in_id_order(loaded)]


def scores(loaded: Loaded, spacing: Spacing) -> list[float]:
    """The score of each token, in id order, if scores can stand for this model."""
    model, size = loaded.document["model"], len(loaded.lexicon.tokens)
    if model.get("byte_fallback"):
        checks.require_all_bytes(loaded)
    for token in checks.ordinary_tokens(loaded) if spacing.splits_at_spaces else ():
        if MARK in token[1:]:
            raise Refusal(f"it would match {token!r} across two words.")
    if model["type"] == "BPE":
        if not model.get("byte_fallback") and not model.get("fuse_unk"):
            raise Refusal("it joins unknown characters into one token. Use `byte_fallback: true`.")
        checks.require_ids_in_merge_order(loaded)
        checks.require_reachable(loaded)
        return [-float(id) for id in range(size)]
    listed = [score for _, score in model["vocab"]]
    return listed + [0.0] * (size - len(listed))


def caveat(design: Design) -> str | None:
    """The rare texts on which the ids may differ after all."""
    sentences = []
    if design.model == "unigram":
        sentences.append(
            "SentencePiece and llama.cpp round Unigram scores in their own way, so where two "
            "splits of a word score the same (00 0 and 0 00) they may pick the other."
        )
    if Spacing.of(design).splits_at_spaces:
        sentences.append(f"A {MARK} in the text will count as a space.")
    if any(step["type"] == "Precompiled" for step in design.normalizers):
        sentences.append(
            "A letter with combining marks may be normalized differently, because tokenizer.json "
            "applies Precompiled to whole graphemes."
        )
    return " ".join(sentences) or None
