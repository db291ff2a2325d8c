"""A task's counters: one for each source and group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from isotok import _core
from isotok.engine.blocks import Bundle, Key
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.corpus import Batch
    from isotok.text import Pipeline, WordCounter


class Counters:
    def __init__(self) -> None:
        self.nbytes = 0
        self._of_text: dict[Key, WordCounter] = {}
        self._of_words: dict[Key, _core.Counter] = {}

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

    def add_table(self, key: Key, table: WordTable) -> None:
        if key in self._of_words:
            self.nbytes -= self._of_words[key].nbytes
        else:
            self._of_words[key] = _core.Counter()
        self._of_words[key].add(table.words, table.counts)
        self.nbytes += self._of_words[key].nbytes

    def drain(self, partitions: int) -> Iterator[Bundle]:
        """Give one bundle for each partition, in order, and keep nothing."""
        bundles: list[Bundle] = [{} for _ in range(partitions)]
        while self._of_text or self._of_words:
            key, tables = self._drain_one(partitions)
            for bundle in reversed(bundles):
                if len(table := tables.pop()):
                    bundle[key] = WordTable.sum([bundle[key], table]) if key in bundle else table
        self.nbytes = 0
        bundles.reverse()
        while bundles:
            yield bundles.pop()

    def _drain_one(self, partitions: int) -> tuple[Key, list[WordTable]]:
        if self._of_text:
            key, of_text = self._of_text.popitem()
            return key, of_text.drain(partitions)
        key, of_words = self._of_words.popitem()
        return key, WordTable.drain(of_words, partitions)
