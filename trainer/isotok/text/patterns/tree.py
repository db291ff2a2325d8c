"""A parsed pattern. All that depends on Unicode has been resolved into sets of characters."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from isotok.common.frozen import frozen, frozen_value
from isotok.text.unicode import Ranges


@frozen
class OneOf:
    members: Ranges


@frozen_value
class Chain:
    parts: tuple[Node, ...]


@frozen_value
class Alternation:
    parts: tuple[Node, ...]


@frozen_value
class Repeat:
    body: Node
    least: int
    most: int | None
    lazy: bool = False


@frozen_value
class Atomic:
    """Once its body has matched, no other way of matching it is tried."""

    body: Node


@frozen_value
class Look:
    body: Node
    direction: Literal["ahead", "behind"]
    negated: bool


Node = OneOf | Chain | Alternation | Repeat | Atomic | Look


def walk(node: Node) -> Iterator[Node]:
    yield node
    if not isinstance(node, OneOf):
        for child in node.parts if isinstance(node, Chain | Alternation) else [node.body]:
            yield from walk(child)


def can_be_empty(node: Node) -> bool:
    match node:
        case Chain(parts):
            return all(map(can_be_empty, parts))
        case Alternation(parts):
            return any(map(can_be_empty, parts))
        case Repeat(body, least):
            return least == 0 or can_be_empty(body)
        case Atomic(body):
            return can_be_empty(body)
    return isinstance(node, Look)


def size(node: Node) -> int:
    """The number of nodes, with each counted group written out."""
    match node:
        case OneOf():
            return 1
        case Repeat(OneOf(), least, lazy=False):
            return 1 + least
        case Chain(parts) | Alternation(parts):
            return 1 + sum(map(size, parts))
        case Repeat(body, least, most):
            return 1 + size(body) * (least + 1 if most is None else most)
    return 1 + size(node.body)
