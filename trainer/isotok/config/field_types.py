"""The types of a config's values, with messages for common mistakes in writing them."""

import re
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from isotok.common.validation import Marker, after, before, limits, noted
from isotok.config.section import Section
from isotok.errors import shown
from isotok.text.model_formats import MAX_VOCAB_SIZE

MAX_TOKEN_CHARACTERS = 1000

_Item = TypeVar("_Item")


def without_nulls(by_group: object) -> object:
    """Drop the groups that are set to null, so that they take the default."""
    if not isinstance(by_group, dict):
        return by_group
    return {group: value for group, value in by_group.items() if value is not None}


def _whole_number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, not {str(value).lower()}")
    if not isinstance(value, str):
        return value
    if short := re.fullmatch(r"(\d{1,9}) ?([kKmM])", value.strip()):
        number, power = int(short[1]), "km".index(short[2].lower()) + 1
        raise ValueError(
            f"{value} is ambiguous. Write {number * 1000**power} or {number * 1024**power}"
        )
    if re.fullmatch(r"\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+", value.strip()):
        raise ValueError(f"write {value} without separators: {re.sub(r'[^0-9]', '', value)}")
    return value


def _listed(value: object) -> object:
    if value is None:
        return ()
    if isinstance(value, set | frozenset):
        raise ValueError("a set has no fixed order. Use a list")
    return [value] if isinstance(value, str | int | float | dict | Section) else value


def _token(value: object) -> object:
    if value is None:
        raise ValueError("this token is empty. One that starts with # needs quotes")
    if isinstance(value, list):
        raise ValueError("expected a token, not a list. One in square brackets needs quotes")
    if isinstance(value, int | float | Decimal):
        raise ValueError(f"expected a token, not the value {value}. Put it in quotes")
    return value


def matching(pattern: str, expected: str) -> Marker:
    """Require a text to match a pattern, which `expected` puts in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}, not {shown(text)}")
        return text

    return after(check)


def in_json_schema(schema: dict[str, Any]) -> Marker:
    """Show a type as `schema` in the JSON Schema."""
    return noted(json_schema=lambda _: schema)


_AlsoAlone = noted(json_schema=lambda listed: {"anyOf": [listed, listed["items"]]})
"""Tells the JSON Schema that one item may stand for a list of one."""
AlsoText = noted(json_schema=lambda keys: {"anyOf": [{"type": "string"}, keys]})
"""Tells the JSON Schema that a string may stand for a mapping."""

Whole = before(_whole_number)
Count = Annotated[int, limits(ge=0, lt=1 << 63), Whole]
Positive = Annotated[int, limits(ge=1, lt=1 << 63), Whole]
Size = Annotated[int, limits(ge=1, le=MAX_VOCAB_SIZE), Whole]
Slots = Annotated[int, limits(ge=0, le=1_000_000), Whole]
OneOrMore = Annotated[tuple[_Item, ...], _AlsoAlone, before(_listed)]
TokenText = Annotated[str, limits(min_length=1, max_length=MAX_TOKEN_CHARACTERS), before(_token)]
Location = Annotated[
    str, limits(min_length=1, coerce_numbers_to_str=True), matching(r"[^\0]*", "text with no NUL")
]
