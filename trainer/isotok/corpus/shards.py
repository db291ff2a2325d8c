"""A shard is the part of a source that one task reads. It can be sent to any machine."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import xxhash

from isotok.common.frozen import frozen, frozen_value
from isotok.config.corpus_formats import format_by_extension
from isotok.config.sources import Source
from isotok.corpus.batches import Batch
from isotok.corpus.document_filter import Filter
from isotok.corpus.report import ReadReport
from isotok.storage import File

_READING_VERSION = 4
"""Part of every shard's identity. Raise it when the same file would give other documents."""

_READING_KEYS = (
    "format field unit separator join encoding newlines delimiter quoting on_error group_by"
)

HUGGINGFACE_LINE = "huggingface line"
"""The unit in which `tokenizers` reads plain text: a line with its terminator and any BOM."""


@frozen_value
class Reading:
    """The options of a source that decide which documents its files hold."""

    format: str
    field: str
    unit: str
    separator: str | None
    join: str | None
    encoding: str
    newlines: str
    delimiter: str | None
    quoting: bool | None
    on_error: str
    group_by: str | None
    is_encoding_stated: bool
    is_source_code: bool = False
    """Whether the listing found the files to be a program's, so that JSON and CSV are text."""
    needs_join: bool = False
    """Whether to refuse a record with several texts, as the ends of documents matter."""
    needs_separator: bool = False
    """Whether to refuse a text file that has end tokens on lines of their own, for that reason."""
    memory: int | None = dataclasses.field(default=None, repr=False, compare=False)
    """The bytes that the run may use. It decides no document, so it is not in the identity."""

    @classmethod
    def of(cls, source: Source, huggingface: bool, whole_documents: bool = False) -> Reading:
        options = {key: getattr(source, key) for key in _READING_KEYS.split()}
        if "quoting" not in source.given():
            options["quoting"] = None  # Only default quoting is checked for joined TSV rows.
        reading = cls(
            **options,
            is_encoding_stated="encoding" in source.given(),
            needs_join=whole_documents and source.join is None,
            needs_separator=whole_documents and "unit" not in source.given(),
        )
        if huggingface and reading.unit == "document" and not reading.separator:
            return replace(reading, unit=HUGGINGFACE_LINE)
        return reading

    def format_of(self, path: str) -> str:
        """The format of a file, as far as the setting and its name tell."""
        if self.is_source_code:
            return "text"
        return self.format if self.format != "auto" else format_by_extension(path) or "text"


@dataclass(frozen=True, slots=True)
class FileRange:
    """The records of a file that start in a range of its bytes."""

    file: File
    start: int
    stop: int

    @property
    def is_whole(self) -> bool:
        return self.start == 0 and self.stop >= self.file.size


@frozen
class HeldDocuments:
    """Documents that were taken from a Python object, and the faults found in them."""

    batches: list[Batch]
    report: ReadReport


@frozen
class RemoteTable:
    """An Arrow table on a cluster, which only the task that reads it fetches."""

    fetch: Callable[[], Any]
    label: str
    first_row: int


@frozen
class Shard:
    """Ranges of files, or data from Python, with the options for reading them."""

    source: int
    """The index of the source in the corpus."""
    reading: Reading
    size: int
    """The shard's bytes as stored."""
    ranges: tuple[FileRange, ...] = ()
    held: HeldDocuments | RemoteTable | None = None
    filter: Filter | None = None

    @property
    def holds_data(self) -> bool:
        return isinstance(self.held, HeldDocuments)

    @property
    def is_one_file(self) -> bool:
        """Whether the shard is one whole file, of any size if the file cannot be cut."""
        return len(self.ranges) == 1 and self.ranges[0].is_whole

    def file_by_file(self) -> list[Shard]:
        """A shard for each file, so that no small file comes between the parts of a large file."""
        # Duplicates are marked by position in the whole shard, so a shard with marks stays whole.
        # That is safe, as a filtered shard cuts no document into parts.
        marks = (self.filter.duplicates, self.filter.lines) if self.filter else ()
        if len(self.ranges) < 2 or any(bitmap is not None for bitmap in marks):
            return [self]
        return [replace(self, ranges=(one,)) for one in self.ranges]

    @property
    def identity(self) -> str | None:
        """A hash of all that decides the shard's documents, by which checkpoints are found.

        Data in memory has no identity. Nor has a file with no version, which can change unnoticed.
        """
        if self.held is not None or not all(r.file.version for r in self.ranges):
            return None
        ranges = [(r.file.path, r.file.size, r.file.version, r.start, r.stop) for r in self.ranges]
        parts = (_READING_VERSION, self.reading, ranges, self.filter)
        return xxhash.xxh3_128_hexdigest(ascii(parts).encode())
