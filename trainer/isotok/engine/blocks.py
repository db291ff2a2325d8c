"""Partial counts between tasks: held in memory, or as Arrow IPC in a file or in Ray."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from isotok.words import WordTable

Key = tuple[int, str]
"""The number of a source, and a group within it."""

Bundle = dict[Key, WordTable]


@dataclass(frozen=True, slots=True)
class Extent:
    words: int = 0
    word_bytes: int = 0

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        tables = bundle.values()
        return cls(sum(map(len, tables)), sum(len(table.words.content) for table in tables))

    @property
    def nbytes(self) -> int:
        """Its size as a table: each word has an offset and a count."""
        return self.word_bytes + 16 * self.words

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(self.words + other.words, self.word_bytes + other.word_bytes)


@dataclass(frozen=True, slots=True)
class Parcel(ABC):
    """A small handle on a bundle, which can be passed to a task in its place."""

    extent: Extent

    @abstractmethod
    def load(self) -> Bundle: ...


@dataclass(frozen=True, slots=True)
class HeldParcel(Parcel):
    bundle: Bundle

    def load(self) -> Bundle:
        return self.bundle


def to_ipc(bundle: Bundle) -> memoryview:
    """An Arrow IPC stream with one record batch for each key."""
    import pyarrow as pa

    fields = [("word", pa.large_binary()), ("count", pa.uint64())]
    schema = pa.schema(fields, {"keys": json.dumps(list(bundle))})
    # Arrow's own allocator would keep the freed pages, outside the memory budget.
    sink = pa.BufferOutputStream(pa.system_memory_pool())
    with pa.ipc.new_stream(sink, schema) as writer:
        for table in bundle.values():
            columns = [column.chunk(0) for column in table.to_arrow().columns]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
    return memoryview(sink.getvalue()).cast("B")


def from_ipc(data: bytes | memoryview) -> Bundle:
    """View a stream that `to_ipc` wrote, without copying it."""
    import pyarrow as pa

    reader = pa.ipc.open_stream(pa.py_buffer(data))
    keys = [(source, group) for source, group in json.loads(reader.schema.metadata[b"keys"])]
    return {key: WordTable.from_arrow(batch) for key, batch in zip(keys, reader, strict=True)}
