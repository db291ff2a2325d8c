"""What every normalizer and pre-tokenizer is made of.

A step does two things. `apply` works on pieces. `cross` says what the step does to the gap between
two characters, whatever else surrounds them; from that follows where a document may be cut.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from isotok import _core
from isotok.strings import Strings
from isotok.text.pieces import Characters, Codes, Flags, Pieces


@dataclass(eq=False)
class Gaps:
    """Pairs of neighbouring characters, on their way through the steps."""

    before: Codes
    after: Codes
    pending: Flags
    """Every step so far treats the two sides as it would treat each alone."""
    safe: Flags
    """And then a step split there."""
    is_open: bool = True
    """No splitter has been passed, so the right side will know that it has no left edge."""

    @classmethod
    def between(cls, before: Codes, after: Codes) -> "Gaps":
        return cls(before, after, np.ones(len(before), np.bool_), np.zeros(len(before), np.bool_))

    def split(self, where: Flags) -> None:
        self.safe |= self.pending & where
        self.pending &= ~where
        self.is_open = False


class Step(ABC):
    """Immutable, so threads may share one. Added tokens pass through every step unchanged."""

    needs_start = False
    """It acts only on the piece that starts a document."""
    keeps_start = False
    """The first piece of a document still starts with what stands for its first character."""

    @property
    def general(self) -> Sequence["Step"]:
        """Steps that do the same, with no shortcut."""
        return [self]

    @abstractmethod
    def apply(self, pieces: Pieces) -> Pieces: ...

    @abstractmethod
    def cross(self, gaps: Gaps) -> None: ...


class Rewrite(Step):
    """A step that is one native rewriter. Unless `cross` is overridden, context plays no part."""

    def __init__(self, rewriter: _core.Rewriter) -> None:
        self._rewriter = rewriter

    def exempt(self, pieces: Pieces) -> Flags:
        return pieces.is_token

    def apply(self, pieces: Pieces) -> Pieces:
        aligned = pieces.origins is not None
        return pieces.rewritten(*self._rewriter.rewrite(pieces.texts, self.exempt(pieces), aligned))

    def cross(self, gaps: Gaps) -> None:
        """Put each side through alone. One that vanishes leaves its neighbour unknown."""
        distinct, which = np.unique(np.append(gaps.before, gaps.after), return_inverse=True)
        results = self.apply(Pieces.of(Strings.of(map(chr, distinct.tolist()))))
        characters = Characters(results.texts)
        first, last = np.zeros((2, len(distinct)), np.uint32)
        survives = np.zeros(len(distinct), np.bool_)
        first[results.rows] = characters.codes[characters.offsets[:-1]]
        last[results.rows] = characters.codes[characters.offsets[1:] - 1]
        survives[results.rows] = True
        before, after = np.split(which, 2)
        gaps.before, gaps.after = last[before], first[after]
        gaps.pending &= survives[before] & survives[after]


class Splitter(Step):
    """A step that cuts pieces, and may drop parts of them, but changes no character."""

    @property
    def scanner(self) -> _core.Scanner | None:
        """The scanner that does just what this step does."""
        return None

    def apply(self, pieces: Pieces) -> Pieces:
        assert self.scanner is not None
        return pieces.split(*_core.locate_words(self.scanner, pieces.texts, pieces.is_token))


def run(steps: Iterable[Step], pieces: Pieces) -> Pieces:
    for step in steps:
        pieces = step.apply(pieces)
    return pieces


def each(holds: Callable[[str], bool], codes: Codes) -> Flags:
    """Ask once about each distinct character."""
    distinct, which = np.unique(codes, return_inverse=True)
    return np.array([holds(chr(code)) for code in distinct.tolist()], np.bool_)[which]
