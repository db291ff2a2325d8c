"""Turns type annotations into schemas for pydantic-core, which validates the values.

The `pydantic` package does the same, but importing it and building its models took a fifth of a
small run. So only commands that do not train import it.

>>> from typing import Annotated
>>> validator_of(Annotated[int, limits(ge=1)] | None).validate_python("7")
7
"""

from collections.abc import Callable, Mapping
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic_core import CoreConfig, SchemaValidator, core_schema

Schema = Any
"""A schema of pydantic-core, which is a dict."""
Marker = Callable[[Schema], Schema]
"""An argument of `Annotated`. It changes the schema of all that stands to its left."""

_PLAIN = {Any: "any", bool: "bool", int: "int", str: "str", Decimal: "decimal"}


def validator_of(annotation: Any, config: CoreConfig | None = None) -> SchemaValidator:
    return SchemaValidator(schema_of(annotation), config)


def schema_of(annotation: Any) -> Schema:
    """The schema of an annotation. A class gives its own, through pydantic's hook."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        schema = schema_of(arguments[0])
        for marker in arguments[1:]:
            schema = marker(schema)
        return schema
    if origin is Literal:
        return core_schema.literal_schema(list(arguments))
    if origin in (Union, UnionType):
        choices = [schema_of(choice) for choice in arguments if choice is not NoneType]
        schema = core_schema.union_schema(choices) if len(choices) > 1 else choices[0]
        return core_schema.nullable_schema(schema) if NoneType in arguments else schema
    if origin is tuple:
        items = [schema_of(item) for item in arguments if item is not ...]
        return core_schema.tuple_schema(items, variadic_item_index=0 if ... in arguments else None)
    if origin is list:
        return core_schema.list_schema(*map(schema_of, arguments))
    if origin in (dict, Mapping):
        keys, values = map(schema_of, arguments)
        return core_schema.dict_schema(keys, values, strict=False)
    if annotation in _PLAIN:
        return {"type": _PLAIN[annotation]}
    return annotation.__get_pydantic_core_schema__(annotation, schema_of)


def limits(**constraints: object) -> Marker:
    """Constrain the value, with pydantic's keywords such as `ge`, `max_length` or `strict`."""

    def limited(schema: Schema) -> Schema:
        if schema["type"].startswith("function-"):
            return schema | {"schema": limited(schema["schema"])}
        return schema | constraints

    return limited


def before(function: Callable[[Any], object]) -> Marker:
    """Pass the value through `function` before it is validated. It may raise ValueError."""
    return lambda schema: core_schema.no_info_before_validator_function(function, schema)


def after(function: Callable[[Any], object]) -> Marker:
    """Pass the value through `function` once it is valid. It may raise ValueError."""
    return lambda schema: core_schema.no_info_after_validator_function(function, schema)


def chosen_by(place_of: Callable[[object], int]) -> Marker:
    """Try only one member of a union, so that a mistake gets one message.

    `place_of` gives the member's place for a value. An error's location has it in brackets.
    """
    return lambda union: core_schema.tagged_union_schema(
        {f"[{place}]": member for place, member in enumerate(union["choices"])},
        lambda value: f"[{place_of(value):d}]",
    )


def noted(**notes: object) -> Marker:
    """Attach notes for an error message or for the JSON Schema. They change no verdict."""
    return lambda schema: schema | {"metadata": schema.get("metadata", {}) | notes}
