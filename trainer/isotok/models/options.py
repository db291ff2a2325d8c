"""What a learner is told, and what it gives back."""

from collections.abc import Mapping
from dataclasses import field
from decimal import Decimal
from typing import Any, NamedTuple

from isotok.common.byte_level import spell
from isotok.common.frozen import frozen_value
from isotok.models.forbidden import Forbidden
from isotok.models.tables import Table


@frozen_value
class Extension:
    """Options to extend a base tokenizer, whose tokens are among the `given_tokens`."""

    model: Mapping[str, Any]
    """The base's `model`, as in `tokenizer.json`."""
    scripts: tuple[str, ...] = ()


@frozen_value
class Superwords:
    """Options for tokens that span words. The table holds spans of words, such as lines."""

    split: Mapping[str, Any]
    """The pre-tokenizer that says what a word is."""
    after: int
    max_words: int


@frozen_value
class Parity:
    """Options for parity, with which each merge serves the group that is compressed worst."""

    ratios: Mapping[str, Decimal] = field(default_factory=dict)
    after: int = 0
    """How many ordinary merges come first."""
    max_share: Decimal | None = None


@frozen_value
class Groups:
    """The word tables that parity compares, by the name of the group."""

    tables: Mapping[str, Table]
    parallel: Mapping[str, Table] | None = None
    """The same content in each group's language."""
    thresholds: Mapping[str, int] = field(default_factory=dict)
    """The count below which each table's words were sampled."""
    has_others: bool = False
    """Whether the corpus also has groups that take no turns."""


class Seen(NamedTuple):
    """How a character occurs in a word table."""

    uses: int
    places: int
    """One bit for each place in a word, as `_core.CONTINUES` and `_core.ENDS` number them."""


@frozen_value
class Options:
    learner: str
    """A name in `LEARNERS`."""
    sizes: tuple[int, ...]
    """The vocabulary sizes in ascending order. Each includes the given tokens."""
    given_tokens: tuple[str, ...] = ()
    """Special, added and reserved tokens, or all tokens of a base. They count towards each size."""
    byte_level: bool = False
    byte_fallback: bool = False
    prefix: str = ""
    suffix: str = ""
    min_frequency: int = 0
    max_token_length: int | None = None
    forbidden: Forbidden | None = None
    private: bool = True
    """Whether a learned token may hold an address or a key."""
    required: tuple[bytes, ...] = ()
    """The raw words that must each encode to one token. Their characters are in the alphabet."""
    limit_alphabet: int | None = None
    character_coverage: Decimal | None = None
    initial_alphabet: tuple[str, ...] = ()
    characters: Mapping[str, Seen] | None = None
    """The whole table's characters, in canonical order, if the learner gets only a sample."""
    threshold: int = 1
    """The count below which the table's words were sampled."""
    token_memory: int | None = None
    """The bytes that the tokens' texts may take, in all their copies, before learning gives up."""
    character_boundaries: bool = False
    huggingface: bool = False
    extension: Extension | None = None
    superwords: Superwords | None = None
    parity: Parity | None = None
    threads: int = 1
    """The number of threads, which never changes the result."""

    @property
    def required_names(self) -> list[str]:
        """The required words as `tokenizer.json` spells them, short of any suffix."""
        return [spell(word) if self.byte_level else word.decode() for word in self.required]

    def least_count(self, table: Table) -> int:
        """`min_frequency` on the scale of the table's weighted counts."""
        return max(1, self.min_frequency * table.unit)


@frozen_value
class Vocabulary:
    """The tokens that were not given, in id order and written as in `tokenizer.json`.

    It is shorter than was asked for when the corpus cannot fill it.
    """

    tokens: list[str]
    merges: list[tuple[str, str]] | None = None
    """The merges. Only BPE stores them, but every extension has them to say what a token joins."""
    scores: list[float] | None = None
    least_counts: Mapping[str | None, int] = field(default_factory=dict, compare=False)
    """The count of the last token chosen, in the whole table (None) or in each group's table."""
    turns: Mapping[str, int] = field(default_factory=dict, compare=False)
    """With parity, how many tokens each group chose. It is reliable only for the largest size."""
    required: frozenset[str] = field(default=frozenset(), compare=False)
    """The required tokens and their parts. They come before all other learned tokens."""
