"""A pattern as a graph, in which a match can be followed with no backtracking.

Backtracking finds the first path through the graph that succeeds. Once it is known which vertices
lead to success at a place in the text, that path can be followed directly. This knowledge is the
outcome of each vertex, and it follows from the outcomes one character later.

An outcome is `SUCCESS`, or else the least depth in atomic groups that the vertex's path reaches
before it fails. The depth outside all groups is 1. A path that leaves an atomic group may not
return into it, so a choice tries its second option only if the first fails at the choice's depth.
"""

from collections.abc import Sequence
from enum import Enum, auto
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.transducer import NotCompilableError, Numbering, Table, rows_as_bytes
from isotok.text.patterns.tree import Alternation, Atomic, Chain, Look, Node, OneOf, Repeat
from isotok.text.unicode import Flags

SUCCESS = 0
ACCEPT = 0
"""The vertex at which a match ends."""
ENDED, FAILED = -1, -2
"""The moves of a vertex that takes no character: its match ends here, or it has none."""


class _Kind(Enum):
    ACCEPT = auto()
    TAKE = auto()
    CHOOSE = auto()
    CHANGE_DEPTH = auto()
    LOOK_AHEAD = auto()
    LOOK_BEHIND = auto()


class _Vertex(NamedTuple):
    kind: _Kind
    depth: int
    next: int
    other: int = 0
    """A second option, a look-ahead's body, or the number of a take or of a look-behind."""
    negated: bool = False

    @property
    def needs(self) -> tuple[int, ...]:
        """The vertices whose outcomes at the same place decide this vertex's outcome."""
        if self.kind in (_Kind.CHOOSE, _Kind.LOOK_AHEAD):
            return self.next, self.other
        return () if self.kind in (_Kind.ACCEPT, _Kind.TAKE) else (self.next,)


class Graph:
    """The vertices of a pattern. A take is a vertex that consumes one character."""

    def __init__(self, tree: Node, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._vertices = [_Vertex(_Kind.ACCEPT, SUCCESS, ACCEPT)]
        self._taken: list[Flags] = []
        self._behind: list[Flags] = []
        self.start = self._add(tree, ACCEPT, depth=1)
        needs = {number: vertex.needs for number, vertex in enumerate(self._vertices)}
        self._order = [(n, *self._vertices[n]) for n in TopologicalSorter(needs).static_order()]

        takes = [vertex for vertex in self._vertices if vertex.kind is _Kind.TAKE]
        if not takes:
            raise NotCompilableError
        self._after_take = np.array([take.next for take in takes], np.intp)
        self._take_depths = np.array([take.depth for take in takes], np.uint8)
        classes = len(alphabet.examples)
        self._takes_class = np.array(self._taken, np.bool_).reshape(-1, classes).T
        self.at_end = self._take_depths.tobytes()
        """The outcomes of the takes at the end of a text, where all of them fail."""

        self._contexts = Numbering[tuple[bool, ...]]()
        self.no_context = self._contexts((False,) * len(self._behind))
        self.contexts = [
            self._contexts(tuple(members[kind] for members in self._behind))
            for kind in range(classes)
        ]
        """What the look-behinds see after a character of each class."""
        self.context_count = len(self._contexts.values)
        self._known: dict[tuple[bytes, int], bytes] = {}

    def __len__(self) -> int:
        return len(self._vertices) * self.context_count

    def step_back(self, takes: bytes) -> Sequence[bytes]:
        """The outcomes of the takes one character earlier, for each class of that character."""
        contexts = range(self.context_count)
        outcomes = np.array([np.frombuffer(self.outcomes(takes, c), np.uint8) for c in contexts])
        after = outcomes[:, self._after_take][self.contexts]
        return rows_as_bytes(np.where(self._takes_class, after, self._take_depths))

    def outcomes(self, takes: bytes, context: int) -> bytes:
        """The outcome of every vertex at one place, given the outcomes of the takes there."""
        if known := self._known.get((takes, context)):
            return known
        found, behind = bytearray(len(self._vertices)), self._contexts.values[context]
        for vertex, kind, depth, following, other, negated in self._order:
            if kind is _Kind.TAKE:
                found[vertex] = takes[other]
            elif kind is _Kind.CHOOSE:
                found[vertex] = found[following] if found[following] < depth else found[other]
            elif kind is _Kind.CHANGE_DEPTH:
                found[vertex] = min(found[following], depth)
            elif kind is not _Kind.ACCEPT:
                seen = found[other] == SUCCESS if kind is _Kind.LOOK_AHEAD else behind[other]
                found[vertex] = found[following] if seen != negated else depth
        return self._known.setdefault((takes, context), bytes(found))

    def moves(self, outcomes: NDArray[np.uint8]) -> Table:
        """Where each vertex is after one character: at another vertex, `ENDED` or `FAILED`.

        `outcomes` has a row for each vertex and a column for each place, and so has the result.
        """
        succeeds, moves = outcomes == SUCCESS, np.full(outcomes.shape, ENDED, np.int32)
        for vertex, kind, _, following, other, _ in self._order:
            if kind is _Kind.TAKE:
                moves[vertex] = following
            elif kind is _Kind.CHOOSE:
                moves[vertex] = np.where(succeeds[following], moves[following], moves[other])
            elif kind is not _Kind.ACCEPT:
                moves[vertex] = moves[following]
        moves[~succeeds] = FAILED
        return moves

    def _add(self, node: Node, following: int, depth: int) -> int:
        """Add the vertices that match the node and go on to `following`. Return the first."""
        match node:
            case OneOf(members):
                self._taken.append(self._alphabet.classes_in(members))
                return self._vertex(_Kind.TAKE, depth, following, len(self._taken) - 1)
            case Chain(parts):
                for part in reversed(parts):
                    following = self._add(part, following, depth)
                return following
            case Alternation(parts):
                first = self._add(parts[-1], following, depth)
                for part in reversed(parts[:-1]):
                    option = self._add(part, following, depth)
                    first = self._vertex(_Kind.CHOOSE, depth, option, first)
                return first
            case Repeat():
                return self._add_repeat(node, following, depth)
            case Atomic(body):
                leave = self._vertex(_Kind.CHANGE_DEPTH, depth, following)
                return self._vertex(_Kind.CHANGE_DEPTH, depth, self._add(body, leave, depth + 1))
            case Look(body, "ahead", negated):
                first = self._add(body, ACCEPT, depth=1)
                return self._vertex(_Kind.LOOK_AHEAD, depth, following, first, negated)
            case Look(OneOf(members), "behind", negated):
                self._behind.append(self._alphabet.classes_in(members))
                number = len(self._behind) - 1
                return self._vertex(_Kind.LOOK_BEHIND, depth, following, number, negated)
        raise NotCompilableError  # a look-behind for more than one character

    def _add_repeat(self, node: Repeat, following: int, depth: int) -> int:
        def options(body: int) -> tuple[int, int]:
            return (following, body) if node.lazy else (body, following)

        first, required = following, node.least
        if node.most is None:
            loop = self._vertex(_Kind.CHOOSE, depth, following)
            body = self._add(node.body, loop, depth)
            self._vertices[loop] = _Vertex(_Kind.CHOOSE, depth, *options(body))
            first, required = (body, required - 1) if required else (loop, 0)
        else:
            for _ in range(node.most - node.least):
                body = self._add(node.body, first, depth)
                first = self._vertex(_Kind.CHOOSE, depth, *options(body))
        for _ in range(required):
            first = self._add(node.body, first, depth)
        return first

    def _vertex(
        self, kind: _Kind, depth: int, following: int, other: int = 0, negated: bool = False
    ) -> int:
        self._vertices.append(_Vertex(kind, depth, following, other, negated))
        return len(self._vertices) - 1
