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

from isotok.common.strings import Strings, offsets_of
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
_SEARCHED_BYTES = 2048  # How far from its estimated place a token is looked for in a line.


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
        self.total += len(lines)
        np.add.at(self.distinct, distinct_tokens(column)[1], 1)
        _add_uses(self.uses, column, copies)
        once = copies.copy()
        once[LongLines.of(lines.words).rows] = 1
        _add_uses(self.uses_without_copies, column, once)
        is_telling = wanted[column.ids] | (copies >= MANY_COPIES).repeat(np.diff(column.first))
        for id, row, share in _first_uses(column, np.flatnonzero(is_telling), texts):
            line = lines.words.slice(row, row + 1).content.data
            self._offer(id, _example(line, copies[row], texts[id], int(share * len(line))))

        if found := list(_addresses(lines.words)):
            column = tokenizer.encode_column(Strings.of(address.text for address in found))
            _add_uses(self.uses_in_addresses, column, copies[[address.row for address in found]])
            for id, number, _ in _first_uses(column, np.arange(len(column.ids)), texts):
                row, place, _ = found[number]
                line = lines.words.slice(row, row + 1).content.data
                self._offer(id, _example(line, copies[row], texts[id], place))

    def add(self, other: LineCounts) -> None:
        self.total += other.total
        self.distinct += other.distinct
        self.uses += other.uses
        self.uses_without_copies += other.uses_without_copies
        self.uses_in_addresses += other.uses_in_addresses
        for id, example in other.examples.items():
            self._offer(id, example)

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


def _first_uses(
    column: Column, uses: NDArray[np.int64], texts: Strings
) -> Iterator[tuple[int, int, float]]:
    """Each id among `uses`, with the row of its first use and the share of that row before it."""
    ids, firsts = np.unique(column.ids[uses], return_index=True)
    uses, offsets = uses[firsts], offsets_of(texts.lengths[column.ids])
    rows = column.first.searchsorted(uses, "right") - 1
    starts, stops = offsets[column.first[rows]], offsets[column.first[rows + 1]]
    shares = (offsets[uses] - starts) / np.maximum(stops - starts, 1)
    return zip(ids.tolist(), rows.tolist(), shares.tolist(), strict=True)


def _example(line: memoryview, copies: int, text: bytes, place: int) -> Example:
    """An excerpt around a token's text. Only near `place` is searched, as a line may be huge."""
    near = bytes(line[max(place - _SEARCHED_BYTES, 0) : place + _SEARCHED_BYTES]).strip()
    start = 0
    if len(near) > _EXAMPLE_BYTES:
        start = max(near.find(text.strip()) - _EXAMPLE_BYTES // 4, 0)
    excerpt = near[start : start + _EXAMPLE_BYTES].decode(errors="ignore")
    return Example(-int(copies), bytes(line[: 8 * _EXAMPLE_BYTES]), excerpt)


def _add_uses(uses: NDArray[np.int64], column: Column, times: NDArray[np.int64]) -> None:
    np.add.at(uses, column.ids, times.repeat(np.diff(column.first)))


class _Address(NamedTuple):
    row: int
    place: int
    text: bytes
    """The address, with the character before it, which the first token may hold."""


def _addresses(lines: Strings) -> Iterator[_Address]:
    """Yield each address or key."""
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
            yield _Address(row, match.start(), before + match[0] if before.isascii() else match[0])
