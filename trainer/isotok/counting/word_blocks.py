"""The blocks that counting tasks exchange, and the counters that fill them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from isotok import _core
from isotok.dataset.mixture import GroupId
from isotok.engine import Yields
from isotok.strings import Strings
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.corpus import Batch
    from isotok.text import Pipeline, WordCounter


@dataclass(frozen=True, slots=True)
class TableSize:
    words: int = 0
    word_bytes: int = 0

    @property
    def nbytes(self) -> int:
        """Besides its bytes, each word has an offset and a count."""
        return self.word_bytes + 16 * self.words

    def __add__(self, other: TableSize) -> TableSize:
        return TableSize(self.words + other.words, self.word_bytes + other.word_bytes)


@dataclass(frozen=True)
class WordBlock:
    """Unweighted counts of some words, kept apart by source and group."""

    tables: dict[GroupId, WordTable]

    @property
    def size(self) -> TableSize:
        tables = self.tables.values()
        return TableSize(sum(map(len, tables)), sum(len(table.words.content) for table in tables))

    @property
    def nbytes(self) -> int:
        return self.size.nbytes

    def checksum(self) -> int:
        return sum(int(table.counts.sum()) for table in self.tables.values())

    def __reduce__(self) -> tuple[Any, ...]:
        # A table may be a slice of a much larger buffer, which must not be pickled with it.
        tables = {
            key: WordTable(Strings(t.words.offsets - t.words.offsets[0], t.words.content), t.counts)
            for key, t in self.tables.items()
        }
        return WordBlock, (tables,)


class Counters:
    """A task's hash tables: one for each source and group."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._of_text: dict[GroupId, WordCounter] = {}
        self._of_words: dict[GroupId, _core.Counter] = {}

    def add_batch(self, source: int, batch: Batch, pipeline: Pipeline) -> None:
        key = (source, batch.group)
        if batch.split:
            assert batch.repeats is not None
            self.add_table(key, WordTable(batch.documents, batch.repeats))
            return
        if key in self._of_text:
            self.nbytes -= self._of_text[key].nbytes
        else:
            self._of_text[key] = pipeline.counter()
        self._of_text[key].add(batch.documents, batch.repeats, batch.continues)
        self.nbytes += self._of_text[key].nbytes

    def add_table(self, key: GroupId, table: WordTable) -> None:
        if key in self._of_words:
            self.nbytes -= self._of_words[key].nbytes
        else:
            self._of_words[key] = _core.Counter()
        self._of_words[key].add(table.words, table.counts)
        self.nbytes += self._of_words[key].nbytes

    def drain(self, partitions: int) -> Yields[WordBlock, None]:
        """Empty the counters into one block for each partition, in order, even if it is empty."""
        blocks: dict[int, dict[GroupId, WordTable]] = {n: {} for n in range(partitions)}
        while self._of_text or self._of_words:
            key, tables = self._drain_one(partitions)
            for block in reversed(blocks.values()):
                if len(table := tables.pop()):
                    block[key] = WordTable.sum([block[key], table]) if key in block else table
        self.nbytes = 0
        for partition in range(partitions):
            yield partition, WordBlock(blocks.pop(partition))

    def _drain_one(self, partitions: int) -> tuple[GroupId, list[WordTable]]:
        if self._of_text:
            key, of_text = self._of_text.popitem()
            return key, of_text.drain(partitions)
        key, of_words = self._of_words.popitem()
        return key, WordTable.drain(of_words, partitions)
