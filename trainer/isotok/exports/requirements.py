"""What an export goes by, and what comes of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from isotok.text import AddedToken
from isotok.text.specs import flatten
from isotok.tokenizer_file.loaded import Loaded

Step = Mapping[str, Any]


class Refusal(Exception):
    """Why another program would give other ids. The message completes a sentence."""


class Rendered(NamedTuple):
    files: dict[str, bytes]
    note: str | None = None
    warning: str | None = None


@dataclass(frozen=True)
class Design:
    """A tokenizer apart from its vocabulary."""

    model: str
    normalizers: Sequence[Step]
    pre_tokenizers: Sequence[Step]
    added: Sequence[AddedToken]
    byte_fallback: bool
    has_affixes: bool
    """Whether BPE marks the insides or the ends of words."""
    has_unknown: bool

    @classmethod
    def of(cls, loaded: Loaded) -> Design:
        model = loaded.document["model"]
        return cls(
            model["type"].lower(),
            flatten(loaded.spec("normalizer")),
            flatten(loaded.spec("pre_tokenizer")),
            tuple(loaded.lexicon.added),
            bool(model.get("byte_fallback")),
            bool(model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")),
            "unk" in loaded.roles,
        )

    @property
    def byte_level(self) -> bool:
        return any(step["type"] == "ByteLevel" for step in self.pre_tokenizers)

    def require_no_affixes(self) -> None:
        if self.has_affixes:
            raise Refusal("it has no continuing_subword_prefix or end_of_word_suffix.")

    def require_no_normalizer(self) -> None:
        if self.normalizers:
            raise Refusal(
                f"it would not apply the normalizer ({names(self.normalizers)}). "
                "Train with `normalizer: null`."
            )

    def require_plain_added_tokens(self) -> None:
        for token in self.added:
            for flag in ("lstrip", "rstrip", "single_word"):
                if getattr(token, flag):
                    raise Refusal(f"it would ignore `{flag}` on {token.content!r}. Drop that flag.")


def names(chain: Sequence[Step]) -> str:
    return ", ".join(step["type"] for step in chain) or "none"
