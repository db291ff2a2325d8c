"""Compiles a pattern's tree to the instructions that core/text/matcher.hpp defines and runs."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from isotok._core import Op
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.tree import (
    Alternation,
    Atomic,
    Chain,
    Look,
    Node,
    OneOf,
    Repeat,
    can_be_empty,
)
from isotok.text.unicode import Flags

_UNBOUNDED = 2**32 - 1


@dataclass
class _Instruction:
    op: Op
    set: int = 0
    target: int = 0
    least: int = 0
    most: int = 0
    backward: bool = False


def assemble(tree: Node, alphabet: Alphabet) -> tuple[NDArray[np.uint32], Flags]:
    """The instructions, and for each set that they name, which classes it holds."""
    assembler = _Assembler(alphabet)
    assembler.starters(tree, backward=False)
    assembler.finish(tree, backward=False)
    members = np.frombuffer(b"".join(assembler.sets), np.bool_).reshape(len(assembler.sets), -1)
    return np.array([astuple(each) for each in assembler.instructions], np.uint32), members


class _Assembler:
    """Lays out instructions. A look-behind is laid out backward, and matched from right to left."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self.instructions: list[_Instruction] = []
        self.sets: dict[bytes, int] = {}

    def finish(self, node: Node, backward: bool) -> None:
        self._lay_out(node, backward)
        self._emit(Op.ACCEPT)

    def starters(self, node: Node, backward: bool) -> int:
        """The number of the set of characters that a match of the node can start with."""
        if can_be_empty(node):
            return self._anywhere()
        return self._number(np.append(self._first(node, backward), False))

    def _lay_out(self, node: Node, backward: bool) -> None:
        match node:
            case OneOf():
                self._emit(Op.ONE, self.starters(node, backward))
            case Chain(parts):
                for part in reversed(parts) if backward else parts:
                    self._lay_out(part, backward)
            case Alternation(parts):
                self._choose(parts, backward)
            case Repeat(OneOf() as body, least, most, lazy=False):
                self._run(Op.RUN, body, least, most)
            case Atomic(Repeat(OneOf() as body, least, most, lazy=False)):
                self._run(Op.GRAB, body, least, most)
            case Repeat():
                self._repeat(node, backward)
            case Atomic(body):
                self._enclose(self._emit(Op.ATOMIC), body, backward)
            case Look(body, direction, negated):
                opening = self._emit(Op.FORBID if negated else Op.REQUIRE)
                opening.backward = direction == "behind"
                self._enclose(opening, body, opening.backward)

    def _choose(self, options: tuple[Node, ...], backward: bool) -> None:
        exits = []
        for option in options[:-1]:
            attempt = self._emit(Op.TRY, self.starters(option, backward))
            self._lay_out(option, backward)
            exits.append(self._emit(Op.JUMP))
            self._aim_here(attempt)
        self._lay_out(options[-1], backward)
        self._aim_here(*exits)

    def _run(self, op: Op, body: OneOf, least: int, most: int | None) -> None:
        run = self._emit(op, self.starters(body, backward=False))
        run.least, run.most = least, _UNBOUNDED if most is None else most

    def _repeat(self, node: Repeat, backward: bool) -> None:
        for _ in range(node.least):
            self._lay_out(node.body, backward)
        exits, top = [], len(self.instructions)
        for _ in range(1 if node.most is None else node.most - node.least):
            if node.lazy:
                attempt = self._emit(Op.TRY, self._anywhere())
                exits.append(self._emit(Op.JUMP))
                self._aim_here(attempt)
            else:
                exits.append(self._emit(Op.TRY, self.starters(node.body, backward)))
            self._lay_out(node.body, backward)
        if node.most is None:
            self._emit(Op.JUMP).target = top
        self._aim_here(*exits)

    def _enclose(self, opening: _Instruction, body: Node, backward: bool) -> None:
        self.finish(body, backward)
        self._aim_here(opening)

    def _first(self, node: Node, backward: bool) -> Flags:
        """The classes of the first character that the node can consume."""
        if isinstance(node, OneOf):
            return self._alphabet.classes_in(node.members)
        found = np.zeros(len(self._alphabet.examples), np.bool_)
        if isinstance(node, Chain | Alternation):
            for part in reversed(node.parts) if backward else node.parts:
                found |= self._first(part, backward)
                if isinstance(node, Chain) and not can_be_empty(part):
                    break
            return found
        return found if isinstance(node, Look) else self._first(node.body, backward)

    def _anywhere(self) -> int:
        return self._number(np.ones(len(self._alphabet.examples) + 1, np.bool_))

    def _number(self, classes: Flags) -> int:
        return self.sets.setdefault(classes.tobytes(), len(self.sets))

    def _emit(self, op: Op, set: int = 0) -> _Instruction:
        self.instructions.append(_Instruction(op, set))
        return self.instructions[-1]

    def _aim_here(self, *jumps: _Instruction) -> None:
        for jump in jumps:
            jump.target = len(self.instructions)
