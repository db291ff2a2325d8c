"""Frozen dataclasses that are quick to define."""

from dataclasses import FrozenInstanceError, dataclass, field, fields
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Like `dataclass(frozen=True, eq=False)`: an instance equals only itself.

    `dataclass` compiles up to six methods for each class, which took a tenth of a small run.
    Here only `__init__` is compiled, and all classes share the other methods. Public classes keep
    `dataclass`, whose instances are quicker to make and which users may subclass.
    """
    _add(cls, __setattr__=_set_once, __delattr__=_refuse, __repr__=_repr)
    return dataclass(cls, eq=False, repr=False)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen_value(cls: type[T]) -> type[T]:
    """Like `dataclass(frozen=True)`: instances with equal fields are equal."""
    _add(cls, __eq__=_equals, __hash__=lambda self: hash(_values(self)))
    return frozen(cls)


def _add(cls: type, **methods: object) -> None:
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)


def _set_once(self: Any, name: str, value: object) -> None:
    if name in self.__dict__ or name not in self.__dataclass_fields__:
        _refuse(self, name)
    self.__dict__[name] = value


def _refuse(self: Any, name: str) -> None:
    raise FrozenInstanceError(f"cannot change {name!r}")


@recursive_repr()
def _repr(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _equals(self: Any, other: Any) -> Any:
    return _values(self) == _values(other) if type(other) is type(self) else NotImplemented


def _values(self: Any) -> tuple[object, ...]:
    fields_by_name = self.__dataclass_fields__.items()
    return tuple([getattr(self, name) for name, one in fields_by_name if one.compare])
