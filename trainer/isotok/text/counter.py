"""Counting the words of documents.

Once a step has split the text into chunks the size of words, the same chunks recur often. So the
chunks are counted, and the remaining steps run only once on each distinct chunk.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen_value
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.text.steps import Gaps, Pieces, Splitter, Step, run
from isotok.text.unicode import code_points

_BATCH_BYTES = 1 << 19


@frozen_value
class CountingPlan:
    """A pipeline's steps, divided into those for the whole text and those for distinct chunks.

    The scanner, if there is one, splits the text into the chunks.
    """

    on_text: Sequence[Step]
    scanner: _core.Scanner | None
    on_chunks: Sequence[Step]
    aligned: bool

    @classmethod
    def of(cls, steps: Sequence[Step], aligned: bool) -> CountingPlan:
        index = _chunking_step(steps)
        if index is not None and isinstance(step := steps[index], Splitter) and step.scanner:
            first = index - 1 if index and step.commutes_with(steps[index - 1]) else index
            on_chunks = [*steps[first:index], *steps[index + 1 :]]
            return cls(steps[:first], step.scanner, on_chunks, aligned)
        return cls(steps, None, (), aligned)


class WordCounter:
    """Counts the words of documents, for one thread at a time.

    Words are raw bytes, and added tokens are not counted.
    """

    def __init__(self, plan: CountingPlan) -> None:
        self._plan = plan
        self._chunks = _core.Counter()

    def add(
        self, documents: Strings, repeats: NDArray[np.uint64] | None = None, continues: bool = False
    ) -> None:
        """Count the documents' words, each document as often as `repeats` says.

        With `continues`, the first document is the rest of one that was cut at `Pipeline.find_cut`.
        """
        plan = self._plan
        for start, stop in _batches(documents):
            batch = Pieces.of(documents.slice(start, stop), continues and start == 0, plan.aligned)
            pieces = run(plan.on_text, batch)
            weights = _weights(pieces, None if repeats is None else repeats[start:stop])
            self._count(pieces.texts, weights)

    @staticmethod
    def add_to_each(
        counters: Sequence[WordCounter], documents: Strings, bounds: NDArray[np.int64]
    ) -> None:
        """Add rows `bounds[i]` to `bounds[i + 1]` to counter i, running the steps only once."""
        plan = counters[0]._plan
        pieces = run(plan.on_text, Pieces.of(documents, aligned=plan.aligned))
        weights = _weights(pieces, None)
        ranges = pairwise(pieces.rows.searchsorted(bounds).tolist())
        for counter, (start, stop) in zip(counters, ranges, strict=True):
            own = None if weights is None else weights[start:stop]
            counter._count(pieces.texts.slice(start, stop), own)

    def _count(self, texts: Strings, weights: NDArray[np.uint64] | None) -> None:
        if self._plan.scanner:
            self._chunks.count(self._plan.scanner, texts, weights)
        else:
            self._chunks.add(texts, weights)

    @property
    def nbytes(self) -> int:
        return self._chunks.nbytes

    def drain(self, partitions: int = 1) -> list[WordTable]:
        """Empty the counter into tables, split by a fixed-seed hash and in no particular order."""
        return WordTable.drain(self.finish(), partitions)

    def finish(self) -> _core.Counter:
        """The counter of whole words, which must be drained before more text is added."""
        if self._plan.on_chunks:
            # Each batch is a partition. A slice of one table would hold a narrow range of hashes,
            # and the words that the steps leave unchanged would pile up in one corner of the slots.
            tables = WordTable.drain(self._chunks, 1 + self.nbytes // _BATCH_BYTES)
            while tables:
                table = tables.pop()
                words = run(self._plan.on_chunks, Pieces.of(table.words))
                self._chunks.add(words.texts, table.counts[words.rows])
        return self._chunks


def _chunking_step(steps: Sequence[Step]) -> int | None:
    """The index of the first step that splits at a space, or else of the last splitter."""
    # Counted chunks lose their position, so steps that need it must run before the counting.
    first = max((index for index, step in enumerate(steps) if step.needs_start), default=0)
    splitters = [i for i in range(first, len(steps)) if isinstance(steps[i], Splitter)]
    if len(splitters) > 1:
        gaps = Gaps.between(code_points("a "), code_points(" a"))
        for index, step in enumerate(steps[: splitters[-1]]):
            gaps.pending[:], gaps.safe[:] = True, False
            step.judge_cuts(gaps)
            if gaps.safe.any() and index in splitters:
                return index
    return max(splitters, default=None)


def _weights(pieces: Pieces, repeats: NDArray[np.uint64] | None) -> NDArray[np.uint64] | None:
    is_token = pieces.is_token
    if repeats is None:
        return (~is_token).astype(np.uint64) if is_token.any() else None
    return np.where(is_token, np.uint64(0), repeats[pieces.rows])


def _batches(texts: Strings) -> list[tuple[int, int]]:
    """Ranges of rows, small enough that one step's output stays in the CPU cache."""
    marks = np.arange(texts.offsets[0], texts.offsets[-1], _BATCH_BYTES)
    starts = sorted({0, *texts.offsets.searchsorted(marks).tolist()} - {len(texts)})
    return list(zip(starts, [*starts[1:], len(texts)], strict=False))
