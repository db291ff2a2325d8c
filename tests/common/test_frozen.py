"""The quick frozen dataclasses, against those of the standard library."""

import pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace
from functools import cached_property

import pytest

from isotok.common.frozen import frozen, frozen_value


def declared(decorator):
    @decorator
    class Point:
        x: int
        y: int = 0
        note: str = field(default="", compare=False, repr=False)

        @cached_property
        def total(self):
            return self.x + self.y

    return Point


@frozen_value
class Pickled:
    x: int


def behaviour(point):
    one = point(1, 2)
    others = [one, point(1, 2), point(1, 2, "noted"), point(1), replace(one, x=2), (1, 2)]
    return repr(one), one.total, [one == other for other in others], len(set(others))


@pytest.mark.parametrize(("ours", "eq"), [(frozen, False), (frozen_value, True)])
def test_equality_hashing_and_repr(ours, eq):
    assert behaviour(declared(ours)) == behaviour(declared(dataclass(frozen=True, eq=eq)))


@pytest.mark.parametrize("name", ["x", "y", "new"])
def test_nothing_can_be_set_or_deleted(name):
    point = declared(frozen)(1)
    with pytest.raises(FrozenInstanceError):
        setattr(point, name, 5)
    with pytest.raises(FrozenInstanceError):
        delattr(point, name)


def test_pickling():
    assert pickle.loads(pickle.dumps(Pickled(1))) == Pickled(1)
