"""What the distinct lines of a corpus say of each token.

Lines are counted as if they were words, so they go through the shuffle and may spill like words.
Each distinct line is then encoded once, on its own.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.corpus.repeated_lines import LongLines
from isotok.counting import Counts
from isotok.counting.sorted_runs import chunks_of
from isotok.counting.word_blocks import WordBlock
from isotok.dataset import Dataset
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef
from isotok.evaluate.document_counts import distinct_tokens
from isotok.models.private import ADDRESS, SHORTEST_KEY
from isotok.text import Pipeline
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column

LINES = Pipeline(
    None, {"type": "Split", "pattern": {"String": "\n"}, "behavior": "MergedWithPrevious"}
)

MANY_COPIES = 10

_IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])
_CHUNK_BYTES = 1 << 20
_EXAMPLE_BYTES = 120


class LineQuery(NamedTuple):
    """What a task needs to count lines. `texts` and `needs_example` are indexed by token id."""

    tokenizer: Tokenizer
    texts: Strings
    needs_example: NDArray[np.bool_]


class Example(NamedTuple):
    """A line that uses a token. The best sorts first: most copies, and then lowest bytes."""

    minus_copies: int
    start_of_line: bytes
    excerpt: str


class LineCounts:
    """How the lines of a corpus use each token. The arrays are indexed by token id."""

    def __init__(self, size: int) -> None:
        self.total = 0
        self.distinct = np.zeros(size, np.int64)
        """The distinct lines that use each token."""
        self.uses = np.zeros(size, np.int64)
        self.uses_without_copies = np.zeros(size, np.int64)
        """What `deduplicate_lines` would leave of the uses."""
        self.uses_in_addresses = np.zeros(size, np.int64)
        self.examples: dict[int, Example] = {}

    def read(self, query: LineQuery, lines: WordTable) -> None:
        """Encode distinct lines, given in canonical order, and add their counts."""
        tokenizer, texts, wanted = query
        column, copies = tokenizer.encode_column(lines.words), lines.counts.view(np.int64)
        rows, ids = distinct_tokens(column)
        self.total += len(lines)
        np.add.at(self.distinct, ids, 1)
        _add_uses(self.uses, column, copies)
        once = copies.copy()
        once[LongLines.of(lines.words).rows] = 1
        _add_uses(self.uses_without_copies, column, once)
        is_telling = wanted[ids] | (copies[rows] >= MANY_COPIES)
        self._add_examples(texts, lines, rows[is_telling], ids[is_telling])

        if found := list(_addresses(lines.words)):
            owners = np.array([row for row, _ in found])
            column = tokenizer.encode_column(Strings.of(text for _, text in found))
            _add_uses(self.uses_in_addresses, column, copies[owners])
            rows, ids = distinct_tokens(column)
            self._add_examples(texts, lines, owners[rows], ids)

    def add(self, other: LineCounts) -> None:
        self.total += other.total
        self.distinct += other.distinct
        self.uses += other.uses
        self.uses_without_copies += other.uses_without_copies
        self.uses_in_addresses += other.uses_in_addresses
        for id, example in other.examples.items():
            self._offer(id, example)

    def _add_examples(
        self, texts: Strings, lines: WordTable, rows: NDArray[np.int64], ids: NDArray[np.int64]
    ) -> None:
        ids, firsts = np.unique(ids, return_index=True)
        for id, row in zip(ids.tolist(), rows[firsts].tolist(), strict=True):
            line = lines.words[row]
            start = line[: 8 * _EXAMPLE_BYTES]
            self._offer(id, Example(-lines.count_at(row), start, _excerpt(line, texts[id])))

    def _offer(self, id: int, example: Example) -> None:
        self.examples[id] = min(example, self.examples.get(id, example))


def count_lines(
    query: LineQuery, counts: Counts, dataset: Dataset, ignored: Collection[GroupId]
) -> LineCounts:
    """Encode every distinct line. `counts` must have been made with the pipeline `LINES`."""
    total, task = LineCounts(len(query.texts)), partial(_count_block, query, ignored)
    with dataset.progress.stage("Encoding lines", len(counts.sums), "partitions") as advance:
        for of_block in dataset.executor.map(task, counts.sums):
            total.add(of_block)
            advance(1)
    return total


def _count_block(
    query: LineQuery, ignored: Collection[GroupId], block: BlockRef[WordBlock]
) -> LineCounts:
    counts = LineCounts(len(query.texts))
    lines = WordTable.sum(t for group, t in block.load().tables.items() if group not in ignored)
    for chunk in chunks_of(lines.canonical(), _CHUNK_BYTES):
        counts.read(query, chunk)
    return counts


def _excerpt(line: bytes, text: bytes) -> str:
    start = 0
    if len(line := line.strip()) > _EXAMPLE_BYTES:
        start = max(line.find(text.strip()) - _EXAMPLE_BYTES // 4, 0)
    return line[start : start + _EXAMPLE_BYTES].decode(errors="ignore")


def _add_uses(uses: NDArray[np.int64], column: Column, times: NDArray[np.int64]) -> None:
    np.add.at(uses, column.ids, times.repeat(np.diff(column.first)))


def _addresses(lines: Strings) -> Iterator[tuple[int, bytes]]:
    """Yield the row and text of each address or key.

    The text includes the character before it, which the first token may hold.
    """
    content, offsets = lines.content, lines.offsets - lines.offsets[0]
    # The pattern is slow, so it sees only the lines that have an @ or a long run.
    gaps = np.flatnonzero(np.concatenate([[True], ~_IS_ALPHANUMERIC[content], [True]]))
    is_long = np.diff(gaps) > SHORTEST_KEY
    firsts = np.append(gaps[:-1][is_long], np.flatnonzero(content == ord("@")))
    lasts = np.append(gaps[1:][is_long] - 2, firsts[is_long.sum() :])
    # A run can span rows, since the last line of a document may have no line break.
    starts, stops = offsets.searchsorted(firsts, "right") - 1, offsets.searchsorted(lasts, "right")
    for row in sorted(set[int]().union(*map(range, starts.tolist(), stops.tolist()))):
        for match in ADDRESS.finditer(line := lines[row]):
            before = line[max(match.start() - 1, 0) : match.start()]
            yield row, before + match[0] if before.isascii() else match[0]
