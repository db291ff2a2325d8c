"""`EncodingResult` and `Token`, which `Tokenizer.encode` returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial


@dataclass(frozen=True, slots=True)
class Token:
    """One token of an encoded text, and the part of the text that it covers.

    Attributes:
        id: The token's id.
        value: The token as the vocabulary spells it.
        offset: Where the token starts, in characters of the text before normalization.
        length: How many characters it covers. Tokens that share a character each cover all of it.
            A token that the template adds has offset and length 0.

    >>> import isotok
    >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
    >>> tokenizer.encode("to be").tokens[-1]
    Token(id=599, value='Ġbe', offset=2, length=3)
    """

    id: int
    value: str
    offset: int
    length: int


@dataclass(frozen=True, eq=False)
class EncodingResult:
    """An encoded text or pair of texts. It never changes, and `len` gives its number of ids.

    Attributes:
        ids: The token ids, with those that the template adds.

    >>> import isotok
    >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
    >>> result = tokenizer.encode("to be", "to")
    >>> result.ids, result.type_ids
    ((998, 781, 599, 998, 781), (0, 0, 0, 1, 1))
    >>> [token.value for token in result.tokens[1:3]]
    ['to', 'Ġbe']
    """

    ids: tuple[int, ...]
    _locate: Callable[[], tuple[Token, ...]] = field(repr=False)
    _types: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """A type id and a length for each run of ids. It is empty if every type id is 0."""

    @property
    def type_ids(self) -> tuple[int, ...]:
        """The type id that the template gives each token, such as 1 in a pair's second text."""
        runs = self._types or ((0, len(self.ids)),)
        return sum(((type_id,) * length for type_id, length in runs), ())

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """A `Token` for each id. They are computed on first use, since offsets are slow."""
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
