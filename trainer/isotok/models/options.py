"""What a model is told, and what it gives back."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Model = Literal["bpe", "wordpiece", "unigram", "wordlevel"]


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
