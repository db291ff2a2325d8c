"""A shard is the part of a source that one task reads. It can be sent to any machine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import xxhash

from isotok.config.corpus_formats import format_by_extension
from isotok.config.sources import Source
from isotok.corpus.batches import Batch
from isotok.corpus.document_filter import Filter
from isotok.corpus.report import ReadReport
from isotok.storage import File

_READING_VERSION = 1
"""Part of every identity. Raise it by two when the same file would give other documents.

The number in between is taken: files that `_is_corrected` holds for have this version plus one.
"""

_READING_KEYS = "format field unit encoding newlines delimiter quoting on_error group_by"
_FILTER_KEYS = "duplicates holdout held_out sample"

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
    quoting: bool | None
    on_error: str
    group_by: str | None
    is_encoding_stated: bool
    in_order: bool = False
    """Each group's documents come as they are stored, and no document spans two shards.

    Training leaves it off: work folders mark duplicates by their place in the other order.
    """

    @classmethod
    def of(cls, source: Source, huggingface: bool) -> Reading:
        options = {key: getattr(source, key) for key in _READING_KEYS.split()}
        if "quoting" not in source.model_fields_set:
            options["quoting"] = None  # The reader may doubt only a default.
        reading = cls(**options, is_encoding_stated="encoding" in source.model_fields_set)
        if huggingface and reading.unit == "document":
            return replace(reading, unit=HUGGINGFACE_LINE)
        return reading

    def format_of(self, path: str) -> str:
        """The format of a file, as far as the setting and its name tell."""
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


@dataclass(frozen=True, eq=False)
class HeldDocuments:
    """Documents that were taken from a Python object, and the faults found in them."""

    batches: list[Batch]
    report: ReadReport


@dataclass(frozen=True, eq=False)
class RemoteTable:
    """An Arrow table on a cluster, which only the task that reads it fetches."""

    fetch: Callable[[], Any]
    label: str
    first_row: int


@dataclass(frozen=True, eq=False)
class Shard:
    source: int
    reading: Reading
    size: int
    """Its bytes as stored."""
    ranges: tuple[FileRange, ...] = ()
    held: HeldDocuments | RemoteTable | None = None
    filter: Filter | None = None

    @property
    def holds_data(self) -> bool:
        return isinstance(self.held, HeldDocuments)

    @property
    def is_one_file(self) -> bool:
        """Whether it is one whole file. A file that cannot be cut is one shard, however large."""
        return len(self.ranges) == 1 and self.ranges[0].is_whole

    def file_by_file(self) -> list[Shard]:
        """A shard for each file, so that no small one comes between the parts of a large one."""
        # Copies are marked by their position in the whole shard, but then no document is cut.
        marks = (self.filter.duplicates, self.filter.lines) if self.filter else ()
        if len(self.ranges) < 2 or any(bitmap is not None for bitmap in marks):
            return [self]
        return [replace(self, ranges=(one,)) for one in self.ranges]

    @property
    def identity(self) -> str | None:
        """Equal for shards that give equal documents. None for data from memory.

        Checkpoints in work folders are found by it, so the text that is hashed is a stored format.
        The labels in that text must stay as they are when a class is renamed.
        """
        if self.held is not None:
            return None
        ranges = [
            f"Piece(file=File({_named_values(r.file, 'path size version')}, is_folder=False), "
            f"{_named_values(r, 'start stop')})"
            for r in self.ranges
        ]
        listed = ", ".join(ranges) + ("," if len(ranges) == 1 else "")
        reading = self.reading
        version = _READING_VERSION + any(_is_corrected(reading, r.file.path) for r in self.ranges)
        keys = _READING_KEYS + " in_order" * reading.in_order
        options = _named_values(replace(reading, quoting=reading.quoting is not False), keys)
        kept = self.filter and f"Filter({_named_values(self.filter, _FILTER_KEYS)})"
        if self.filter and self.filter.lines is not None:
            kept = f"{kept} less lines {xxhash.xxh3_128_hexdigest(self.filter.lines)}"
        text = f"({version}, Reading({options}), ({listed}), {kept})"
        return xxhash.xxh3_128_hexdigest(text.encode())


def _is_corrected(reading: Reading, path: str) -> bool:
    """isotok 0.1.0 may have found other documents in this file, so its counts are not reused."""
    is_tsv_by_default = reading.format_of(path) == "tsv" and reading.quoting is None
    is_lenient_jsonl = reading.format == "jsonl" and reading.on_error != "fail"
    is_guessed = reading.format == "auto" and format_by_extension(path) is None
    has_unit = reading.unit in ("line", "paragraph")
    return is_tsv_by_default or is_lenient_jsonl or (is_guessed and has_unit)


def _named_values(value: object, names: str) -> str:
    return ", ".join(f"{name}={getattr(value, name)!a}" for name in names.split())
