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
    _types: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """Runs of a type id and its length. None are needed if every type id is 0."""

    @property
    def type_ids(self) -> tuple[int, ...]:
        """For each id, the type that the template gives it, such as 1 in the second of a pair."""
        runs = self._types or ((0, len(self.ids)),)
        return sum(((type_id,) * length for type_id, length in runs), ())

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """Worked out when first asked for, because offsets cost far more than ids."""
        return self._locate()

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EncodingResult):
            return NotImplemented
        has_same_ids = self.ids == other.ids and self.type_ids == other.type_ids
        return has_same_ids and self.tokens == other.tokens

    def __hash__(self) -> int:
        return hash(self.ids)

    def __reduce__(self) -> tuple[type[EncodingResult], tuple[object, ...]]:
        # The tokens are worked out now, so that the pickle need not hold the tokenizer.
        return EncodingResult, (self.ids, partial(tuple, self.tokens), self._types)
