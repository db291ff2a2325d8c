"""What a model is told, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from isotok.words import WordTable

Model = Literal["bpe", "wordpiece", "unigram", "wordlevel"]
MODEL_TYPES: dict[Model, str] = {
    "bpe": "BPE",
    "wordpiece": "WordPiece",
    "unigram": "Unigram",
    "wordlevel": "WordLevel",
}
"""What `tokenizer.json` calls each."""


@dataclass(frozen=True)
class Extension:
    """Continue from a base, all of whose tokens count as the block."""

    model: Mapping[str, Any]
    """The base's `model`, as in `tokenizer.json`."""
    scripts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Superwords:
    """The table holds lines, and late merges span their words."""

    split: str
    """The name of the native split that says what a word is."""
    after: int
    max_words: int


@dataclass(frozen=True)
class Parity:
    """Each merge serves the group that is worst compressed."""

    groups: Mapping[str, WordTable]
    parallel: Mapping[str, WordTable] | None = None
    """The same content in each group's language."""
    ratios: Mapping[str, Decimal] = field(default_factory=dict)
    after: int = 0


@dataclass(frozen=True)
class Options:
    model: Model
    sizes: tuple[int, ...]
    """Totals in ascending order, the block included. Each gets its own vocabulary."""
    block: tuple[str, ...] = ()
    """Special, added and reserved tokens. They take room, and their spellings are taken."""
    byte_level: bool = False
    byte_fallback: bool = False
    prefix: str = ""
    suffix: str = ""
    min_frequency: int = 0
    max_token_length: int | None = None
    limit_alphabet: int | None = None
    character_coverage: Decimal | None = None
    initial_alphabet: tuple[str, ...] = ()
    character_boundaries: bool = False
    huggingface: bool = False
    method: Extension | Superwords | Parity | None = None
    threads: int = 1
    """Never changes the result."""


@dataclass(frozen=True)
class Vocabulary:
    """The tokens outside the block, in id order and spelled as in `tokenizer.json`.

    It is shorter than was asked for when the corpus cannot fill it.
    """

    tokens: list[str]
    merges: list[tuple[str, str]] | None = None
    scores: list[float] | None = None
