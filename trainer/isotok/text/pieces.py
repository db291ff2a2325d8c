"""What flows through a pipeline: the pieces of some documents, all in one column."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.strings import Strings

Positions = NDArray[np.int64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.uint32]

PLAIN = -1


class Pieces(NamedTuple):
    """No piece is empty. Positions count from the start of the column's content."""

    texts: Strings
    added: NDArray[np.int32]
    """The index of the added token that each piece is, or `PLAIN`."""
    rows: Positions
    """The document that each piece is from."""
    origins: Positions | None = None
    """If aligned: for each byte, which character of its document it stands for."""
    continues: bool = False
    """The first document is the rest of one that was cut."""
    is_open: bool = False
    """So is the first piece: its left edge is not a real one."""

    @classmethod
    def of(cls, documents: Strings, continues: bool = False, aligned: bool = False) -> Pieces:
        count = len(documents)
        origins = _character_numbers(documents) if aligned else None
        added = np.full(count, PLAIN, np.int32)
        return cls(documents, added, np.arange(count), origins, continues, continues)._filled()

    @property
    def is_token(self) -> Flags:
        found: Flags = self.added != PLAIN
        return found

    def rewritten(self, texts: Strings, sources: Positions) -> Pieces:
        """New texts for the same pieces. If aligned, new byte i stands for old byte sources[i]."""
        origins = None if self.origins is None else self.origins[sources]
        return Pieces(texts, self.added, self.rows, origins, self.continues, self.is_open)._filled()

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

    def _filled(self) -> Pieces:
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


class Characters:
    """A column read as code points, for the steps that count in characters."""

    def __init__(self, texts: Strings) -> None:
        content = texts.content
        self.codes = code_points(str(content.data, "utf-8"))
        self.positions = np.append(np.flatnonzero(_starts_character(content)), len(content))
        """The first byte of each character, and the end of the last."""
        self.offsets = self.positions.searchsorted(texts.offsets - texts.offsets[0])
        """The first character of each text, and the end of the last."""


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def _starts_character(content: NDArray[np.uint8]) -> Flags:
    return content.view(np.int8) >= -0x40


def _stretches(starts: Positions, lengths: Positions) -> Positions:
    """Every position in each stretch, end to end."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    positions: Positions = np.repeat(shifts, lengths) + np.arange(lengths.sum())
    return positions


def _character_numbers(documents: Strings) -> Positions:
    so_far = np.append(0, np.cumsum(_starts_character(documents.content)))
    before_document = so_far[documents.offsets[:-1] - documents.offsets[0]]
    numbers: Positions = so_far[1:] - 1 - np.repeat(before_document, documents.lengths)
    return numbers
