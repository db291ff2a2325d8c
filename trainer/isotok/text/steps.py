"""Steps, which normalizers and pre-tokenizers are made of, and the pieces that they work on.

A piece is a stretch of a document: at first the whole of it, and after the last step a word or an
added token. `Step.apply` rewrites or splits pieces. `Step.judge_cuts` serves `cuts.py`, which looks
for places where a large document can be divided among workers without changing a word.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.text.unicode import Characters, Codes, Flags, Positions, starts_character

if TYPE_CHECKING:
    from isotok.text.patterns.bimachine import Rule

PLAIN = -1


class Pieces(NamedTuple):
    """The pieces of a batch of documents. No piece is empty. Positions index `texts.content`."""

    texts: Strings
    added: NDArray[np.int32]
    """The index of the added token that each piece is, or `PLAIN`."""
    rows: Positions
    """The document that each piece is from."""
    origins: Positions | None = None
    """For each byte, the index of the character that it came from. None unless offsets are kept."""
    continues: bool = False
    """Whether the first document is the remainder of one that was cut."""
    is_open: bool = False
    """Whether the first piece still starts at that cut, so no step may prefix or strip it."""

    @classmethod
    def of(cls, documents: Strings, continues: bool = False, aligned: bool = False) -> Pieces:
        count = len(documents)
        origins = _character_numbers(documents) if aligned else None
        added = np.full(count, PLAIN, np.int32)
        return cls(
            documents, added, np.arange(count), origins, continues, continues
        )._without_empty()

    @property
    def is_token(self) -> Flags:
        found: Flags = self.added != PLAIN
        return found

    def rewritten(self, texts: Strings, sources: Positions) -> Pieces:
        """The same pieces with new texts. If aligned, new byte i stands for old byte sources[i]."""
        origins = None if self.origins is None else self.origins[sources]
        return Pieces(
            texts, self.added, self.rows, origins, self.continues, self.is_open
        )._without_empty()

    def split(self, bounds: Positions, parents: Positions) -> Pieces:
        """Keep the parts from bounds[2i] to bounds[2i + 1], each within piece parents[i]."""
        content, origins = self.texts.content, self.origins
        if len(bounds) == 0:
            texts = Strings.of([])
        elif np.array_equal(bounds[2::2], bounds[1:-1:2]):
            texts = Strings(np.append(bounds[::2], bounds[-1]), content)
        else:
            texts = Strings(bounds, content).take(np.arange(0, len(bounds), 2))
        if origins is not None:
            origins = origins[_stretches(bounds[::2], bounds[1::2] - bounds[::2])]
        return Pieces(texts, self.added[parents], self.rows[parents], origins, self.continues)

    def _without_empty(self) -> Pieces:
        offsets = self.texts.offsets
        keep = offsets[1:] != offsets[:-1]
        if np.count_nonzero(keep) == len(keep):
            return self
        return self._replace(
            texts=Strings(offsets[np.append(True, keep)], self.texts.data),
            added=self.added[keep],
            rows=self.rows[keep],
            is_open=self.is_open and bool(keep[0]),
        )


@dataclass(eq=False)
class Gaps:
    """Candidate cuts, each given by the characters before and after it.

    Each step's `judge_cuts` updates the characters to what the step would turn them into.
    """

    before: Codes
    after: Codes
    pending: Flags
    """The undecided gaps: no step has split there, and a cut would have changed nothing so far."""
    safe: Flags
    """The gaps where a cut changes no word, because a step split there while they were pending."""
    is_open: bool = True
    """True until the first splitter, just as `Pieces.is_open` is for the text after a cut."""

    @classmethod
    def between(cls, before: Codes, after: Codes) -> Gaps:
        return cls(before, after, np.ones(len(before), np.bool_), np.zeros(len(before), np.bool_))

    def split(self, where: Flags) -> None:
        self.safe |= self.pending & where
        self.pending &= ~where
        self.is_open = False


class Step(ABC):
    """One operation on pieces. Added tokens pass through every step unchanged.

    A step is immutable, so threads may share one.
    """

    needs_start = False
    """Whether the step must know which piece starts its document."""
    keeps_start = False
    """Whether the step never drops the first character of a document."""

    @property
    def on_regex(self) -> Sequence[Step]:
        """Equivalent steps that match with `regex`, to check the native ones against."""
        return [self]

    @property
    def native(self) -> _core.Step | None:
        """The same step for a pipeline that runs in one native call, if it can be part of one."""
        return None

    @abstractmethod
    def apply(self, pieces: Pieces) -> Pieces: ...

    @abstractmethod
    def judge_cuts(self, gaps: Gaps) -> None:
        """Update `gaps` with what this step does at each gap, whatever text surrounds it."""


class Rewrite(Step):
    """A step that changes text. If it looks at neighbours, it must override `judge_cuts`."""

    scope = _core.Scope.EVERY_PIECE

    def __init__(self, rewriter: _core.Rewriter) -> None:
        self._rewriter = rewriter

    @property
    def native(self) -> _core.Step:
        return _core.Step.rewriting(self._rewriter, self.scope)

    def exempt(self, pieces: Pieces) -> Flags:
        """Mark the pieces to leave alone: added tokens, and pieces out of this step's scope."""
        exempt = pieces.is_token
        if self.scope is _core.Scope.LEFT_EDGES:
            exempt[:1] |= pieces.is_open
        return exempt

    def apply(self, pieces: Pieces) -> Pieces:
        aligned = pieces.origins is not None
        return pieces.rewritten(*self._rewriter.rewrite(pieces.texts, self.exempt(pieces), aligned))

    def judge_cuts(self, gaps: Gaps) -> None:
        """Rewrite each side alone. Allow no cut beside a deleted character."""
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
    """A step that splits pieces, and may drop parts of them, but changes no character."""

    @property
    def scanner(self) -> _core.Scanner | None:
        """The native scanner that is equivalent to this step, if there is one."""
        return None

    @property
    def rules(self) -> Sequence[Rule]:
        """This step as splits by patterns, for an automaton. Empty if it is no such split."""
        return ()

    @property
    def native(self) -> _core.Step | None:
        return _core.Step.splitting(self.scanner) if self.scanner else None

    def commutes_with(self, step: Step) -> bool:
        """Whether that step gives the same words when it runs after this one as before it."""
        return False

    def apply(self, pieces: Pieces) -> Pieces:
        assert self.scanner is not None
        return pieces.split(*_core.locate_words(self.scanner, pieces.texts, pieces.is_token))


def run(steps: Iterable[Step], pieces: Pieces) -> Pieces:
    for step in steps:
        pieces = step.apply(pieces)
    return pieces


def _stretches(starts: Positions, lengths: Positions) -> Positions:
    """The ranges [start, start + length), concatenated."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    positions: Positions = np.repeat(shifts, lengths) + np.arange(lengths.sum())
    return positions


def _character_numbers(documents: Strings) -> Positions:
    so_far = np.append(0, np.cumsum(starts_character(documents.content)))
    before_document = so_far[documents.offsets[:-1] - documents.offsets[0]]
    numbers: Positions = so_far[1:] - 1 - np.repeat(before_document, documents.lengths)
    return numbers
