"""The sections of a config for tokens, roles, `extend`, `superwords` and `parity`."""

import re
import string
from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from typing import Annotated, Any

from isotok.common.validation import after, before, limits
from isotok.config.field_types import (
    AlsoText,
    Count,
    OneOrMore,
    Positive,
    Size,
    TokenText,
    in_json_schema,
    without_nulls,
)
from isotok.config.section import Section
from isotok.config.sources import Source
from isotok.config.split import AnySplit
from isotok.errors import ConfigError
from isotok.text.patterns import Pattern
from isotok.text.patterns.reader import shown_pattern

AnyTokenizer = Annotated[Any, in_json_schema({"type": "string"})]
"""A file, a folder or a hub name; in Python, also a tokenizer object."""
Sources = OneOrMore[Annotated[Source, AlsoText]]
_Ratio = Annotated[Decimal, limits(gt=0)]


class Token(Section):
    """A token that is kept whole. Plain text stands for `content`."""

    content: TokenText
    """The token's text."""
    normalized: bool = False
    """Look for it after normalization, not before."""
    lstrip: bool = False
    """The token takes in the white space before it."""
    rstrip: bool = False
    """The token takes in the white space after it."""
    single_word: bool = False
    """The token does not match inside a word."""

    @classmethod
    def _spelled_out(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"content": value}


def _not_a_run_of_tokens(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"<[^<>]+>(?:[, ]+<[^<>]+>)+", value):
        raise ValueError(f'{value!r} would be one token. Write a list, such as ["<s>", "</s>"]')
    return value


Tokens = Annotated[OneOrMore[Annotated[Token, AlsoText]], before(_not_a_run_of_tokens)]


def _usable(pattern: str) -> str:
    try:
        if Pattern.of({"Regex": pattern}).can_be_empty:
            raise ValueError("this pattern can match no text at all. Make it need a character")
    except ConfigError as error:
        message = str(error).replace(f"{shown_pattern(pattern)} ", "")  # It is private.
        raise ValueError(message.rstrip(".")) from None
    return pattern


class ForbiddenToken(Section):
    """What no learned token may contain. Plain text stands for `text`."""

    text: TokenText | None = None
    """This very text."""
    pattern: Annotated[TokenText, after(_usable)] | None = None
    """A match of this regular expression."""

    @classmethod
    def _spelled_out(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"text": value}

    def _check(self) -> None:
        if (self.text is None) == (self.pattern is None):
            raise ValueError(
                "give a text, or {pattern: ...}. A text that starts with # needs quotes"
            )


ForbiddenTokens = OneOrMore[Annotated[ForbiddenToken, AlsoText]]


class RequiredToken(Section):
    """Texts that must each encode to one ordinary token. Plain text stands for `text`."""

    text: TokenText | None = None
    """This very text."""
    digits: Annotated[Positive, limits(le=4)] | None = None
    """Every group of up to this many of the digits 0 to 9."""
    spaces: Annotated[Positive, limits(le=128)] | None = None
    """Every run of up to this many spaces."""

    @classmethod
    def _spelled_out(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"text": value}

    def _check(self) -> None:
        if sum(value is not None for value in (self.text, self.digits, self.spaces)) != 1:
            raise ValueError(
                "give a text, {digits: ...} or {spaces: ...}, each as an entry of its own. "
                "A text that starts with # needs quotes"
            )

    def texts(self) -> Iterator[str]:
        if self.text:
            yield self.text
        for length in range(1, (self.digits or 0) + 1):
            yield from map("".join, product(string.digits, repeat=length))
        for length in range(1, (self.spaces or 0) + 1):
            yield " " * length


RequiredTokens = OneOrMore[Annotated[RequiredToken, AlsoText]]


class Roles(Section):
    """What special tokens are for. `null` takes a preset's role away."""

    bos: TokenText | None = None
    """Begins a sequence."""
    eos: TokenText | None = None
    """Ends a sequence."""
    unk: TokenText | None = None
    """Stands for text that the vocabulary cannot spell."""
    pad: TokenText | None = None
    """Fills out a batch."""
    cls: TokenText | None = None
    """Begins a sequence to classify."""
    sep: TokenText | None = None
    """Separates two sequences."""
    mask: TokenText | None = None
    """Hides a token from a masked language model."""


class Extend(Section):
    """Add tokens to an existing tokenizer."""

    base: AnyTokenizer
    """The tokenizer to continue: a file, a folder or a hub name."""
    add: Size
    """How many tokens to add, `special_tokens` included."""
    scripts: OneOrMore[str] = ()
    """Learn only tokens of these Unicode scripts."""
    split: AnySplit | None = None
    """A new split: `marks` (the base's, with marks kept in words), or whatever `split` takes."""
    special_tokens: Tokens = ()
    """New special tokens, such as a language tag. They take the first new ids."""


class Superwords(Section):
    """Let late merges span words."""

    after: Size
    """The size of the vocabulary at which merges start to span words."""
    max_words: Annotated[Positive, limits(ge=2, le=64)] = 4
    """The most words in one token."""
    span: AnySplit = "lines"
    """What a token may span: `lines`, `letters` (words joined by single spaces), or a pattern."""


class Parity(Section):
    """Give each merge to the group that is worst compressed."""

    text: Sources | None = None
    """Parallel text, as sources with the same groups as the corpus."""
    ratios: Annotated[dict[str, _Ratio], before(without_nulls)] | None = None
    """For each group, the compression wanted relative to the others. 1 if not given."""
    after: Count = 0
    """How many ordinary merges come first."""
    max_share: Annotated[Decimal, limits(gt=0, le=1)] | None = None
    """The largest share of the merges that one group may take, such as 0.2."""
    groups: OneOrMore[Annotated[str, limits(coerce_numbers_to_str=True)]] | None = None
    """The groups that take turns. By default, all groups, or those that have parallel text."""

    def _check(self) -> None:
        if self.text and self.ratios:
            raise ValueError("give `text` or `ratios`, not both")
