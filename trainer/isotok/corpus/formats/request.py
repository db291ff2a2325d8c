"""What the reader of a format is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from isotok.corpus.input_file import InputFile
from isotok.corpus.on_error import ErrorPolicy
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import FileRange, Reading

if TYPE_CHECKING:
    from isotok.text import Pipeline


@dataclass(frozen=True)
class Request:
    content: InputFile
    piece: FileRange
    reading: Reading
    report: ReadReport
    pipeline: Pipeline
    is_picked: bool
    """Documents will be kept or dropped by their content, so none may be cut."""

    def cursor(self) -> RangeReader:
        """For a format whose places are lines."""
        return RangeReader(self.content, self.piece, self.reading, self.report)

    def faults(self) -> ErrorPolicy:
        """For a format whose places are rows."""
        return ErrorPolicy(self.piece.file.path, self.reading.on_error, self.report)
