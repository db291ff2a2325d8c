"""Which pairs of characters a match can span, which tells where a text may be cut.

If the pattern never steps from one character onto a certain next one, then each attempt sees that
next character just as it would see the end of the text. So the matches on both sides stay the same.
All sets here err on the safe side.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from isotok.text.patterns.tree import (
    Alternation,
    Atomic,
    Chain,
    Look,
    Node,
    OneOf,
    Repeat,
    can_be_empty,
    walk,
)
from isotok.text.unicode import (
    EVERYTHING,
    NOTHING,
    Codes,
    Flags,
    Ranges,
    complement,
    intersection,
    union,
    within,
)


class _Ends(NamedTuple):
    first: Ranges
    """The characters that a node may examine first."""
    last: Ranges
    """The characters that it may consume last."""


class Reach:
    def __init__(self, tree: Node) -> None:
        self._steps: list[tuple[Ranges, Ranges]] = []
        self.first, self.last = self._visit(tree)
        if can_be_empty(tree):
            self._steps = [(EVERYTHING, EVERYTHING)]
        self._steps = _by_source(self._steps)
        self.anywhere = union(*(node.members for node in walk(tree) if isinstance(node, OneOf)))
        """Every character that can be part of a match."""
        self.surely = _surely(tree)
        """The characters that are part of a match wherever they stand."""

    def joins(self, before: Codes, after: Codes) -> Flags:
        """Whether cutting between the two could change a match."""
        joined = np.zeros(len(before), np.bool_)
        for source, target in self._steps:
            joined |= within(source, before) & within(target, after)
        return joined

    def _visit(self, node: Node) -> _Ends:
        match node:
            case OneOf(members):
                return _Ends(members, members)
            case Alternation(parts):
                firsts, lasts = zip(*map(self._visit, parts), strict=True)
                return _Ends(union(*firsts), union(*lasts))
            case Chain(parts):
                return self._visit_chain(parts)
        ends = self._visit(node.body)
        if isinstance(node, Repeat) and node.most != 1:
            self._steps.append((ends.last, ends.first))
        if isinstance(node, Look) and node.direction == "behind":
            self._steps.append((ends.last, EVERYTHING))
            if any(isinstance(inner, Look) for inner in walk(node.body)):
                self._steps.append((EVERYTHING, EVERYTHING))
            return _Ends(NOTHING, NOTHING)
        return _Ends(ends.first, NOTHING) if isinstance(node, Look) else ends

    def _visit_chain(self, parts: tuple[Node, ...]) -> _Ends:
        first, last, is_at_start = NOTHING, NOTHING, True
        for part in parts:
            ends, is_optional = self._visit(part), can_be_empty(part)
            self._steps.append((last, ends.first))
            first = union(first, ends.first) if is_at_start else first
            last = union(last, ends.last) if is_optional else ends.last
            is_at_start &= is_optional
        return _Ends(first, last)


def _by_source(steps: list[tuple[Ranges, Ranges]]) -> list[tuple[Ranges, Ranges]]:
    """The same steps, as one for each distinct source, so that `joins` has few to try."""
    targets = defaultdict(list)
    for source, target in steps:
        if len(source) and len(target):
            targets[source.tobytes()].append(target)
    sources = {source.tobytes(): source for source, _ in steps}
    return [(sources[key], union(*own)) for key, own in targets.items()]


def _surely(node: Node) -> Ranges:
    """The characters at which the node matches, whatever surrounds them."""
    match node:
        case OneOf(members):
            return members
        case Alternation(parts):
            return union(*map(_surely, parts))
        case Atomic(body):
            return _surely(body)
        case Repeat(body, least) if least <= 1:
            return _surely(body)
        case Chain(parts):
            needed = [index for index, part in enumerate(parts) if not _never_fails(part)]
            if len(needed) == 1:
                # An atomic part will not give back a character that the needed one wants.
                greedy = [p for p in parts[: needed[0]] if isinstance(p, Atomic)]
                taken = (n.members for p in greedy for n in walk(p) if isinstance(n, OneOf))
                return intersection(_surely(parts[needed[0]]), complement(union(*taken)))
    return NOTHING


def _never_fails(node: Node) -> bool:
    body = node.body if isinstance(node, Atomic) else node
    return isinstance(body, Repeat) and body.least == 0
