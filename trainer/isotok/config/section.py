"""The base class of a config and of its parts."""

import inspect
from collections.abc import Container
from dataclasses import FrozenInstanceError
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform, get_origin

from pydantic_core import SchemaValidator, core_schema, to_jsonable_python

from isotok.common.validation import Schema, after, before, schema_of

REQUIRED: Any = object()
"""The default of a key that has none."""


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Section:
    """A part of a config, checked and immutable. Each annotated attribute is a key.

    An instance holds only the keys that were given, and its class holds the defaults. So a new key
    in the schema changes no existing config, pickled or not.
    """

    unlisted: ClassVar[tuple[str, ...]] = ()
    """The keys that only Python can give. No message, record or JSON Schema shows them."""

    def __init__(self, /, **keys: Any) -> None:
        vars(self).update(vars(self.of(keys)))

    @classmethod
    def of(cls, value: object) -> Self:
        """Validate a mapping of keys, or its short form. Raises pydantic's ValidationError."""
        section: Self = cls._validator().validate_python(value)
        return section

    @classmethod
    def unchecked(cls, keys: dict[str, Any]) -> Self:
        """A section of keys that are known to be valid."""
        section = object.__new__(cls)
        vars(section).update(keys)
        return section

    @classmethod
    @cache
    def annotations(cls) -> dict[str, Any]:
        """The type of each key, in the schema's order."""
        found: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            found |= inspect.get_annotations(base, eval_str=True)
        keys = (name for name in found if get_origin(found[name]) is not ClassVar)
        return {name: found[name] for name in keys if not name.startswith("_")}

    @classmethod
    def default(cls, name: str) -> Any:
        """The default of a key, or `REQUIRED`."""
        return getattr(cls, name, REQUIRED)

    def given(self) -> dict[str, Any]:
        """The keys that were given, in the schema's order, with their values."""
        return {name: vars(self)[name] for name in self.annotations() if name in vars(self)}

    def with_defaults(self) -> dict[str, Any]:
        """Every key, with its value or its default."""
        return {name: getattr(self, name) for name in self.annotations()}

    def replace(self, without: str | None = None, /, **keys: Any) -> Self:
        """A copy that lacks the key `without`, and has `keys`, which are not validated."""
        return self.unchecked({k: v for k, v in (vars(self) | keys).items() if k != without})

    def to_keys(self, exclude: Container[str] = (), keeps_defaults: bool = True) -> dict[str, Any]:
        """The keys that were given, with a dict in place of each section."""

        def plain(value: object) -> object:
            if isinstance(value, Section):
                return value.to_keys((), keeps_defaults)
            return tuple(map(plain, value)) if type(value) is tuple else value

        keys = self.given() if keeps_defaults else self._changes()
        return {k: plain(v) for k, v in keys.items() if k not in exclude and k not in self.unlisted}

    def _check(self) -> None:
        """Raise ValueError if valid keys do not go together."""

    @classmethod
    def _spelled_out(cls, value: object) -> object:
        """The mapping of keys that a short form, such as a bare path, stands for."""
        return value

    @classmethod
    def _keys_in(cls, value: object) -> object:
        """Drop each key set to null, unless its default is None: that removes a preset's part."""
        keys = value.given() if isinstance(value, cls) else cls._spelled_out(value)
        if not isinstance(keys, dict):
            return keys
        reset = {name for name in cls.annotations() if cls.default(name) not in (None, REQUIRED)}
        return {name: keys[name] for name in keys if keys[name] is not None or name not in reset}

    @classmethod
    def _checked(cls, keys: dict[str, Any]) -> Self:
        section = cls.unchecked(keys)
        section._check()
        return section

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Schema:
        """The section's schema. pydantic calls this too, so a section can be a model's field."""
        fields = {
            name: core_schema.typed_dict_field(
                schema_of(annotation), required=cls.default(name) is REQUIRED
            )
            for name, annotation in cls.annotations().items()
        }
        keys = core_schema.typed_dict_schema(
            fields, extra_behavior="forbid", metadata={"section": cls}
        )
        serializer = core_schema.plain_serializer_function_ser_schema(cls.to_keys)
        return after(cls._checked)(before(cls._keys_in)(keys)) | {"serialization": serializer}

    @classmethod
    @cache
    def _validator(cls) -> SchemaValidator:
        return SchemaValidator(cls.__get_pydantic_core_schema__(), {"title": cls.__name__})

    def _changes(self) -> dict[str, Any]:
        # The types are compared first, since a data frame's `==` gives no truth value.
        return {
            name: value
            for name, value in self.given().items()
            if type(value) is not type(self.default(name)) or value != self.default(name)
        }

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._changes() == other._changes()

    def __hash__(self) -> int:
        return hash(tuple(self._changes().items()))

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in self.given().items() if k not in self.unlisted)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"cannot change {name!r}")

    __delattr__ = __setattr__

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "__pydantic_fields_set__" in state:  # isotok 0.2.0 pickled the defaults too.
            given = {name: state["__dict__"][name] for name in state["__pydantic_fields_set__"]}
            state = given | (state["__pydantic_private__"] or {})
        vars(self).update(state)


def as_json(keys: dict[str, Any]) -> dict[str, Any]:
    """Keys as JSON data. An object that lives in memory is only described."""
    return dict(to_jsonable_python(keys, inf_nan_mode="null", fallback=_described))


def _described(thing: object) -> str:
    return f"<{type(thing).__name__} in memory>"
