"""The types of the keys in a spec. An error quotes what was `expected`."""

from collections.abc import Mapping
from typing import Annotated, Literal

from isotok.common.validation import limits, noted

Character = Annotated[str, limits(min_length=1, max_length=1), noted(expected="one character")]
WholeNumber = Annotated[int, limits(ge=0, lt=2**32), noted(expected="a whole number")]
Behavior = Literal["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PatternSpec = Annotated[
    Mapping[Literal["String", "Regex"], str],
    limits(min_length=1, max_length=1),
    noted(expected="{String: text} or {Regex: pattern}"),
]
