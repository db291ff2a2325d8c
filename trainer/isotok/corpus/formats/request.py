"""What the reader of a format is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from isotok.corpus.content import Content
from isotok.corpus.cursor import Cursor
from isotok.corpus.faults import Faults
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import Piece, Reading

if TYPE_CHECKING:
    from isotok.text import Pipeline


@dataclass(frozen=True)
class Request:
    content: Content
    piece: Piece
    reading: Reading
    report: ReadReport
    pipeline: Pipeline
    is_picked: bool
    """Documents will be kept or dropped by their content, so none may be cut."""

    def cursor(self) -> Cursor:
        """For a format whose places are lines."""
        return Cursor(self.content, self.piece, self.reading, self.report)

    def faults(self) -> Faults:
        """For a format whose places are rows."""
        return Faults(self.piece.file.path, self.reading.on_error, self.report)
