"""The types of a config's values, with messages for common mistakes in writing them."""

import ast
import inspect
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from isotok.text.model_formats import MAX_VOCAB_SIZE

MAX_TOKEN_CHARACTERS = 1000

_Item = TypeVar("_Item")


class Section(BaseModel):
    """A part of a config. Its validator is built on first use, for start-up's sake.

    `==`, `hash`, `repr` and `load` go by the keys that were given, and read no others. So a new key
    in the schema changes no existing config, pickled or not.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        """Describe each key by its docstring.

        Pydantic's `use_attribute_docstrings` would parse the source at every start-up.
        """
        schema = handler(core_schema)
        keys = handler.resolve_ref_schema(schema)["properties"]
        for section in cls.__mro__[: cls.__mro__.index(Section)]:
            for name, docstring in _docstrings(section):
                keys.get(name, {}).setdefault("description", docstring)
        return schema

    def given(self) -> dict[str, Any]:
        """The keys that were given, in the schema's order, with their values."""
        names = (name for name in type(self).model_fields if name in self.model_fields_set)
        return {name: getattr(self, name) for name in names}

    def _changes(self) -> tuple[tuple[str, Any], ...]:
        fields = type(self).model_fields
        return tuple(
            (k, v) for k, v in self.given().items() if not _is_default(v, fields[k].default)
        )

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._changes() == other._changes()

    def __hash__(self) -> int:
        return hash(self._changes())

    def __repr_args__(self) -> list[tuple[str, Any]]:
        fields = type(self).model_fields
        return [(name, value) for name, value in self.given().items() if fields[name].repr]

    @model_validator(mode="before")
    @classmethod
    def _null_is_default(cls, keys: object) -> object:
        """Drop each key set to null, unless its default is None: that removes a preset's part."""
        if not isinstance(keys, dict):
            return keys
        fields = cls.model_fields.items()
        reset = {name for name, f in fields if not f.is_required() and f.default is not None}
        return {
            name: value for name, value in keys.items() if value is not None or name not in reset
        }


def _docstrings(section: type) -> Iterator[tuple[str, str]]:
    """The name and the docstring of each key that a class of isotok declares."""
    if section.__module__.startswith("isotok."):  # A user's subclass may have no source.
        (declaration,) = ast.parse(inspect.getsource(section)).body
        for statements in pairwise(ast.iter_child_nodes(declaration)):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                    yield name, inspect.cleandoc(docstring)


def _is_default(value: object, default: object) -> bool:
    # The types come first, since a data frame's `==` gives no truth value.
    return type(value) is type(default) and value == default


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
    return [value] if isinstance(value, str | int | float | dict | BaseModel) else value


def _token(value: object) -> object:
    if value is None:
        raise ValueError("this token is empty. One that starts with # needs quotes")
    if isinstance(value, list):
        raise ValueError("expected a token, not a list. One in square brackets needs quotes")
    if isinstance(value, int | float | Decimal):
        raise ValueError(f"expected a token, not the value {value}. Put it in quotes")
    return value


class AlsoAlone:
    """Tells the JSON Schema that one item may stand for a list of one."""

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> Any:
        listed = handler(core_schema)
        return {"anyOf": [listed, listed["items"]]}


class AlsoText:
    """Tells the JSON Schema that a string may stand for a mapping."""

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> Any:
        return {"anyOf": [{"type": "string"}, handler(core_schema)]}


Whole = BeforeValidator(_whole_number)
Count = Annotated[int, Field(ge=0, lt=1 << 63), Whole]
Positive = Annotated[int, Field(ge=1, lt=1 << 63), Whole]
Size = Annotated[int, Field(ge=1, le=MAX_VOCAB_SIZE), Whole]
Slots = Annotated[int, Field(ge=0, le=1_000_000), Whole]
OneOrMore = Annotated[tuple[_Item, ...], AlsoAlone(), BeforeValidator(_listed)]
TokenText = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_TOKEN_CHARACTERS), BeforeValidator(_token)
]
Location = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]
