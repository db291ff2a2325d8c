"""What encoding gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    value: str
    """The token as it stands in the vocabulary."""
    offset: int
    length: int
    """Both in characters of the text as it was given, before any normalization."""


@dataclass(frozen=True, eq=False)
class EncodingResult:
    ids: tuple[int, ...]
    _locate: Callable[[], tuple[Token, ...]] = field(repr=False)

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """Worked out when first asked for, because offsets cost far more than ids."""
        return self._locate()

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EncodingResult):
            return NotImplemented
        return self.ids == other.ids and self.tokens == other.tokens

    def __hash__(self) -> int:
        return hash(self.ids)

    def __reduce__(self) -> tuple[type[EncodingResult], tuple[object, ...]]:
        # The tokens are worked out now, so that the pickle need not hold the tokenizer.
        return EncodingResult, (self.ids, partial(tuple, self.tokens))
