"""The `split` key: a byte-level split given by named options, a preset's name or patterns."""

from collections.abc import Iterable
from typing import Annotated, Literal

from isotok.common.validation import chosen_by, limits
from isotok.config.field_types import Positive
from isotok.config.section import Section
from isotok.errors import ConfigError, suggest
from isotok.text.patterns import Pattern
from isotok.text.specs import Spec, complete
from isotok.text.split_options import K_EXAONE_WORDS, SplitOptions
from isotok.text.splits import PATTERNS, byte_level_split

_NAMED = PATTERNS | {"k-exaone": K_EXAONE_WORDS}


class Split(Section):
    """How text is split into words. The defaults give the split of the `multilingual` preset."""

    digits: Literal[1, 2, 3, "all"] = 1
    """The longest group of digits."""
    digits_from: Literal["left", "right"] = "left"
    """The end of a number that groups start from. From the right, 1234567 is 1, 234 and 567."""
    case: bool = False
    """End a word where lower case turns to upper, as o200k does."""
    marks: bool = True
    """Keep combining marks in their words."""
    word_prefix: Literal["any", "space"] = "any"
    """What may lead a word: any one space or punctuation character, or only a space."""
    newlines: Literal["joined", "apart"] = "joined"
    """Whether punctuation takes the line breaks after it."""
    max_run: Annotated[Positive, limits(le=1000)] | None = None
    """The longest run of punctuation, or of white space, in one word."""

    @property
    def options(self) -> SplitOptions:
        """The same options for `text/`, which builds their pattern and cannot import `config/`."""
        return SplitOptions(**self.with_defaults())

    def _check(self) -> None:
        if self.digits_from == "right" and self.digits in (1, "all"):
            raise ValueError("`digits_from: right` needs groups to align. Set `digits` to 2 or 3")


def _form(value: object) -> int:
    if isinstance(value, str):
        return 1
    return 2 if isinstance(value, list | tuple) else 0


_Text = Annotated[str, limits(min_length=1)]
_Texts = Annotated[tuple[_Text, ...], limits(min_length=1, max_length=16)]
AnySplit = Annotated[Split | _Text | _Texts, chosen_by(_form)]


def patterns_of(split: AnySplit, other_names: Iterable[str] = ()) -> list[str]:
    """The patterns that a split applies in turn. `other_names` are suggested for a mistyped one."""
    if isinstance(split, Split):
        return [split.options.pattern]
    patterns: list[str] = []
    for text in [split] if isinstance(split, str) else split:
        if text not in _NAMED and text.replace("-", "").replace("_", "").isalnum():
            raise ConfigError(f"{text!r} is no split. {suggest(text, [*other_names, *_NAMED])}")
        found = _NAMED.get(text, text)
        patterns += [found] if isinstance(found, str) else found
    for pattern in patterns:
        Pattern.of({"Regex": pattern})  # A bad pattern fails here, where its key is known.
    return patterns


def pre_tokenizer_of(split: AnySplit, other_names: Iterable[str] = ()) -> Spec | None:
    """The pre-tokenizer that applies a split, and then maps the words to bytes."""
    return complete("pre_tokenizer", byte_level_split(patterns_of(split, other_names)))
