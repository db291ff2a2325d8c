"""Added and special tokens, which are taken out of the text before anything can change them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.text import unicode
from isotok.text.steps import PLAIN, Gaps, Pieces, Step
from isotok.text.unicode import Ranges


@dataclass(frozen=True)
class AddedToken:
    """A token that is found in the text before the text is split, and so always stays whole.

    Args:
        content: The token's text.
        special: Whether it is a control token, such as `</s>`. Decoding can drop special tokens,
            and encoding can be told to read them as plain text.
        normalized: Whether to look for the normalized token in the normalized text. By default,
            the token is found before the normalizer runs.
        lstrip: Whether the token takes in the white space before it.
        rstrip: Whether the token takes in the white space after it.
        single_word: Whether the token is found only with no letter, digit or underscore beside it.

    >>> from isotok.text import AddedToken, Pipeline
    >>> Pipeline("Lowercase", "Whitespace", [AddedToken("[SEP]")]).words("One[SEP]Two")
    [b'one', b'two']
    """

    content: str
    special: bool = True
    normalized: bool = False
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any]) -> Self:
        """The token that an item of `added_tokens` in tokenizer.json describes."""
        flags = ("special", "normalized", "lstrip", "rstrip", "single_word")
        return cls(entry["content"], **{flag: bool(entry.get(flag)) for flag in flags})


class FindTokens(Step):
    """Splits out added tokens, leftmost first and then longest. An empty text is never found."""

    keeps_start = True

    def __init__(
        self, tokens: Sequence[AddedToken], texts: Sequence[str], parse_special: bool
    ) -> None:
        self._sought = [(t, text) for t, text in zip(tokens, texts, strict=True) if text]
        self._parse_special = parse_special
        flags = [t.special | t.single_word << 1 | t.lstrip << 2 | t.rstrip << 3 for t in tokens]
        self._space = unicode.ranges("whitespace_space")
        self._matcher = _core.TokenMatcher(
            Strings.of(texts),
            np.array(flags, np.uint8),
            unicode.ranges("whitespace_word"),
            self._space,
        )

    @property
    def native(self) -> _core.Step:
        return _core.Step.finding(self._matcher, self._parse_special)

    def apply(self, pieces: Pieces) -> Pieces:
        offsets, found, parents = self._matcher.split(
            pieces.texts, pieces.is_token, self._parse_special
        )
        if len(found) == np.count_nonzero(found == PLAIN):
            return pieces
        return pieces._replace(
            texts=Strings(offsets, pieces.texts.data),
            added=np.where(found == PLAIN, pieces.added[parents], found),
            rows=pieces.rows[parents],
        )

    def judge_cuts(self, gaps: Gaps) -> None:
        inside, ends, word_starts = self._in_the_way
        gaps.pending &= ~unicode.within(inside, gaps.before.astype(np.int64) << 32 | gaps.after)
        # Later steps prefix and strip the text after a token, but not the text after a cut.
        gaps.pending &= ~unicode.within(ends, gaps.before)
        gaps.pending &= ~unicode.within(word_starts, gaps.after)
        if any(token.lstrip or token.rstrip for token, _ in self._sought):
            gaps.pending &= ~unicode.within(self._space, gaps.before)

    @cached_property
    def _in_the_way(self) -> tuple[NDArray[np.int64], Ranges, Ranges]:
        """The pairs of characters inside the tokens, their last characters, and the first
        characters of those that are single words. A pair is one 64-bit number.
        """
        texts = [text for _, text in self._sought]
        pairs = sorted({ord(a) << 32 | ord(b) for text in texts for a, b in pairwise(text)})
        return (
            np.repeat(np.array(pairs, np.int64), 2).reshape(-1, 2),
            unicode.only(text[-1] for text in texts),
            unicode.only(text[0] for token, text in self._sought if token.single_word),
        )
