"""The types of the keys in a spec. An error quotes the description as what was expected."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

Character = Annotated[str, Field(min_length=1, max_length=1, description="one character")]
WholeNumber = Annotated[int, Field(ge=0, lt=2**32, description="a whole number")]
Behavior = Literal["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PatternSpec = Annotated[
    Mapping[Literal["String", "Regex"], str],
    Field(min_length=1, max_length=1, description="{String: text} or {Regex: pattern}"),
]
