"""The type of a word table, which is all that a model sees of a corpus.

The package `isotok.word_table` builds the table. The type is here because lower layers use it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xxhash
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen
from isotok.common.strings import Strings

if TYPE_CHECKING:
    import pyarrow as pa

_LENGTHS_AT_ONCE = 2**15


@frozen
class WordTable:
    """Distinct words, as raw UTF-8, with their counts."""

    words: Strings
    counts: NDArray[np.uint64]
    unit: int = 1
    """The count that one occurrence at weight 1 adds. Above 1 only with fractional weights."""

    @classmethod
    def of(cls, counts: Mapping[bytes, int] | Mapping[str, int]) -> WordTable:
        values = np.fromiter(counts.values(), np.uint64, len(counts))
        return cls(Strings.of(counts), values).canonical()

    @classmethod
    def of_arrays(
        cls,
        offsets: NDArray[np.int64],
        data: NDArray[np.uint8],
        counts: NDArray[np.uint64],
        unit: int = 1,
    ) -> WordTable:
        return cls(Strings(offsets, data), counts, unit)

    @classmethod
    def drain(cls, counter: _core.Counter, partitions: int = 1) -> list[WordTable]:
        """Empty a counter into tables, split by a fixed-seed hash and in no particular order."""
        return [cls.of_arrays(*arrays) for arrays in counter.drain(partitions)]

    @classmethod
    def sum(cls, tables: Iterable[WordTable]) -> WordTable:
        """Add up the counts of tables. The result's words are in no particular order."""
        counter = _core.Counter()
        for table in tables:
            counter.add(table.words, table.counts)
        return cls.drain(counter)[0]

    @classmethod
    def merge(cls, tables: Sequence[WordTable], unit: int = 1, threads: int = 1) -> WordTable:
        """Merge tables that are in canonical order and share no word, keeping that order."""
        if len(tables) == 1:
            return cls(tables[0].words, tables[0].counts, unit)
        columns = [(table.words, table.counts) for table in tables]
        return cls.of_arrays(*_core.merge_canonical(columns, threads), unit)

    @classmethod
    def grouped(cls, tables: Iterable[WordTable], unit: int = 1, threads: int = 1) -> WordTable:
        """Join tables that share no word, by count descending. It is far cheaper than sorting.

        Words of equal count are in no particular order.
        """
        columns = [(table.words, table.counts) for table in tables]
        return cls.of_arrays(*_core.group_by_count(columns, threads), unit)

    @classmethod
    def from_arrow(cls, table: pa.Table | pa.RecordBatch, unit: int = 1) -> WordTable:
        column = table["count"]
        counts = [
            np.frombuffer(chunk.buffers()[1], np.uint64, len(chunk), chunk.offset * 8)
            for chunk in getattr(column, "chunks", [column])
            if len(chunk)
        ]
        whole = counts[0] if len(counts) == 1 else np.concatenate([np.empty(0, np.uint64), *counts])
        return cls(Strings.from_arrow(table["word"]), whole, unit)

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa  # Not at the top, for start-up's sake.

        counts = pa.Array.from_buffers(pa.uint64(), len(self), [None, pa.py_buffer(self.counts)])
        return pa.Table.from_arrays([self.words.to_arrow(), counts], ["word", "count"])

    def canonical(self) -> WordTable:
        """The table in canonical order: by count descending, then by bytes ascending."""
        return WordTable.of_arrays(*_core.sort_canonical(self.words, self.counts), self.unit)

    def take(self, rows: NDArray[np.int64]) -> WordTable:
        return WordTable(self.words.take(rows), self.counts[rows], self.unit)

    def slice(self, start: int, stop: int) -> WordTable:
        return WordTable(self.words.slice(start, stop), self.counts[start:stop], self.unit)

    def filter(self, keep: NDArray[np.bool_]) -> WordTable:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def fingerprint(self) -> str:
        """A hash of the words and their counts, whatever their order."""
        return fingerprint_of(self.unit, self.sum_of_hashes())

    def sum_of_hashes(self) -> int:
        """The sum of each word's hash times its count. It adds up over the parts of a table."""
        bounds = np.array([0, len(self)], np.int64)
        ((high, low),) = _core.sums_of_hashes(self.words, self.counts, bounds)
        return high << 64 | low

    def canonical_hash(self) -> str:
        """A hash of the table in canonical order. It costs a sort, unlike `fingerprint`."""
        table = self.canonical()
        return canonical_hash_of(self.unit, [table.words], [table.words], [table.counts])

    def checksum(self) -> int:
        """The sum of all counts."""
        return int(self.counts.sum())

    def count_at(self, rank: int) -> int:
        """The count of the word at this rank. The table must be canonical, or grouped."""
        return int(self.counts[rank])

    def words_by_count(self) -> Counter[int]:
        """A histogram: for each count, the number of words that have it."""
        counts, words = np.unique(self.counts, return_counts=True)
        return Counter(dict(zip(counts.tolist(), words.tolist(), strict=True)))

    def to_dict(self) -> dict[bytes, int]:
        return dict(zip(self.words, self.counts.tolist(), strict=True))

    @property
    def word_bytes(self) -> int:
        return len(self.words.content)

    @property
    def nbytes(self) -> int:
        return self.words.offsets.nbytes + self.words.content.nbytes + self.counts.nbytes

    def __len__(self) -> int:
        return len(self.counts)


def fingerprint_of(unit: int, sum_of_hashes: int) -> str:
    """The hash of a word table in version 2 of the manifest."""
    return xxhash.xxh3_128_hexdigest(f"{unit} {sum_of_hashes % 2**128}".encode())


def canonical_hash_of(
    unit: int,
    words: Iterable[Strings],
    words_again: Iterable[Strings],
    counts: Iterable[NDArray[np.uint64]],
) -> str:
    """The hash of a canonical table that comes in parts: all lengths, all bytes, all counts.

    Version 1 of the manifest has this hash, and it breaks ties in `parity`, so it can never change.
    `words` and `words_again` are two passes over the same words.
    """
    digest = xxhash.xxh3_128(unit.to_bytes(8, "little"))
    for some in words:
        for start in range(0, len(some), _LENGTHS_AT_ONCE):
            lengths = some.slice(start, start + _LENGTHS_AT_ONCE).lengths
            digest.update(lengths.astype("<i8", copy=False).data)
    for some in words_again:
        digest.update(some.content.data)
    for numbers in counts:
        digest.update(numbers.astype("<u8", copy=False).data)
    return digest.hexdigest()
