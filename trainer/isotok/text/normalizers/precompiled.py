"""Precompiled: the character map of a SentencePiece model."""

import base64
from functools import cache, cached_property, lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.validation import after, limits, noted
from isotok.errors import ConfigError
from isotok.text import unicode
from isotok.text.steps import Gaps, Rewrite, Step
from isotok.text.unicode import Codes, Flags, each

# In the order of the bits of GraphemeTrait, in core/text/grapheme_map.hpp.
_TRAITS = (
    "control", "prepend", "mark", "extend", "pictograph", "consonant", "linker", "in_conjunct",
    "before_lead", "after_lead", "before_vowel", "after_vowel", "before_tail", "after_tail",
)  # fmt: skip


class Precompiled(Rewrite):
    def __init__(self, charsmap: bytes) -> None:
        self._map = _core.GraphemeMap(*_unpack(charsmap), _traits())
        super().__init__(self._map)

    def judge_cuts(self, gaps: Gaps) -> None:
        """A cut must fall between two graphemes, and inside no text that the map replaces."""
        before, after = gaps.before, gaps.after
        gaps.pending &= ~_has(before, "mark", "prepend") & ~np.isin(before, [ord("\r"), ord("\n")])
        gaps.pending &= ~_has(after, "mark", "after_lead", "after_vowel", "after_tail")
        gaps.pending &= ~each(self._map.is_partial_key, after) & self._leaves_prepends_alone
        super().judge_cuts(gaps)

    @cached_property
    def _leaves_prepends_alone(self) -> bool:
        """Whether the map changes no character of the grapheme class Prepend.

        Such a character forms a grapheme with the next, so mapping it would replace both.
        """
        spans = unicode.ranges("grapheme_prepend").tolist()
        characters = (chr(code) for first, last in spans for code in range(first, last + 1))
        return not any(map(self._map.starts_key, characters))


def _check_base64(text: str) -> str:
    base64.b64decode(text, validate=True)
    return text


_Base64 = Annotated[str, limits(min_length=1), after(_check_base64), noted(expected="base64 text")]


@lru_cache(maxsize=4)
def build(precompiled_charsmap: _Base64) -> tuple[Step, ...]:
    return (Precompiled(base64.b64decode(precompiled_charsmap)),)


def _unpack(charsmap: bytes) -> tuple[NDArray[np.uint32], str]:
    """The trie and replacements of a character map, which starts with the trie's size."""
    size = int.from_bytes(charsmap[:4], "little")
    try:
        trie = np.frombuffer(charsmap, "<u4", size // 4, offset=4).astype(np.uint32)
        if len(trie):
            return trie, charsmap[4 + trie.nbytes :].decode()
    except ValueError:
        pass
    raise ConfigError(
        "`precompiled_charsmap` is not a SentencePiece character map. "
        "Copy it again, whole, from the tokenizer.json that it came from."
    )


@cache
def _traits() -> NDArray[np.uint16]:
    table = np.zeros(unicode.CODE_POINTS, np.uint16)
    for bit, name in enumerate(_TRAITS):
        for first, last in unicode.ranges(f"grapheme_{name}").tolist():
            table[first : last + 1] |= 1 << bit
    return table


def _has(codes: Codes, *traits: str) -> Flags:
    found: Flags = _traits()[codes] & sum(1 << _TRAITS.index(trait) for trait in traits) != 0
    return found
