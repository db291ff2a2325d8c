"""A unit of reading, small enough to send to any machine."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import xxhash

from isotok.corpus.batches import Batch
from isotok.corpus.filters import Filter
from isotok.corpus.report import ReadReport
from isotok.storage import File

if TYPE_CHECKING:
    from isotok.config.sources import Source

_READING_VERSION = 1
"""Part of every identity. Raise it when the same file would give other documents."""

HUGGINGFACE_LINE = "huggingface line"
"""The unit in which `tokenizers` reads plain text: a line with its terminator and any BOM."""


@dataclass(frozen=True)
class Reading:
    """The options of a source that decide which documents its files hold."""

    format: str
    field: str
    unit: str
    encoding: str
    newlines: str
    delimiter: str | None
    quoting: bool
    on_error: str
    group_by: str | None

    @classmethod
    def of(cls, source: Source, huggingface: bool) -> Reading:
        reading = cls(**{option.name: getattr(source, option.name) for option in fields(cls)})
        if huggingface and reading.unit == "document":
            return replace(reading, unit=HUGGINGFACE_LINE)
        return reading


@dataclass(frozen=True, slots=True)
class Piece:
    """The records of a file that start in a range of its bytes."""

    file: File
    start: int
    stop: int

    @property
    def is_whole(self) -> bool:
        return self.start == 0 and self.stop >= self.file.size


@dataclass(frozen=True, eq=False)
class Loaded:
    """Documents that came from memory, and what was wrong with them."""

    batches: list[Batch]
    report: ReadReport


@dataclass(frozen=True, eq=False)
class Shard:
    source: int
    reading: Reading
    size: int
    """Its bytes as stored."""
    pieces: tuple[Piece, ...] = ()
    loaded: Loaded | None = None
    filter: Filter | None = None

    @property
    def identity(self) -> str | None:
        """Equal for shards that give equal documents. None for data from memory."""
        if self.loaded is not None:
            return None
        parts = (_READING_VERSION, self.reading, self.pieces, self.filter)
        return xxhash.xxh3_128_hexdigest(ascii(parts).encode())
