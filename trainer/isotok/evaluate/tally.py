"""The counts behind the metrics.

Each task tallies its own part of the text. The tallies are added in reading order, and give the
same sum wherever the text was cut, even inside a document.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from isotok._core import count_in_text
from isotok.common.strings import Strings
from isotok.corpus import Batch
from isotok.errors import InputError
from isotok.evaluate.moments import BY_CLASS, Count, Moments
from isotok.evaluate.report import Difference
from isotok.evaluate.round_trip import RoundTrip
from isotok.evaluate.token_classes import TokenClasses
from isotok.evaluate.trial_text import Stream
from isotok.evaluate.usage import Usage
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph

SAMPLE_BYTES = 500
_SPACES = b" \t\n\v\f\r"
_FLAGS = [Count.DOCUMENTS, Count.LOST, Count.LOST_WHEN_NORMALIZED]
"""The counts that are at most 1 for a document, however many parts it has."""

Loss = tuple[bool, Difference]
"""A failed round trip: whether it lies in a later part of a cut document, and what differs."""


class Stretch(NamedTuple):
    """The counts of one part of a document. The document may continue on either side."""

    counts: NDArray[np.int64]
    """Indexed by `Count`."""
    first_byte: int
    last_byte: int

    def joined(self, later: Stretch) -> Stretch:
        counts = self.counts + later.counts
        counts[_FLAGS] = counts[_FLAGS] > 0
        if self.last_byte not in _SPACES:
            counts[Count.WORDS] -= later.first_byte not in _SPACES
            counts[Count.LINE_ENDS] += later.first_byte in b"\r\n"
        return Stretch(counts, self.first_byte, later.last_byte)


@dataclass
class GroupTally:
    """The counts of one tokenizer on one group's text."""

    head: Stretch | None = None
    """The rest of a document that began before the tallied text."""
    whole: Moments = field(default_factory=Moments)
    tail: Stretch | None = None
    """The last document, which later text may continue."""
    # The sample and the loss are each the least candidate, so the order of documents cannot matter.
    sample: tuple[int, int, bytes] = (1, 0, b"")
    loss: Loss | None = None

    def add(self, later: Self) -> None:
        if later.head and self.tail:
            self.tail = self.tail.joined(later.head)
        elif later.head:
            self.head = self.head.joined(later.head) if self.head else later.head
        if later.tail:
            self.whole += _moments_of(self.tail)
            self.tail = later.tail
        self.whole += later.whole
        self.sample = min(self.sample, later.sample)
        self.loss = min(filter(None, (self.loss, later.loss)), default=None)

    def finished(self) -> Moments:
        """The sums over all the documents. Call it only when no more text will be added."""
        return self.whole + _moments_of(self.head) + _moments_of(self.tail)


@dataclass
class Tally:
    """The counts of one tokenizer on all the text."""

    usage: Usage = field(default_factory=Usage)
    """The weighted uses of each token."""
    groups: dict[tuple[str, int], GroupTally] = field(
        default_factory=partial(defaultdict, GroupTally)
    )
    """Unweighted counts, keyed by the row of the report and the weight factor of the text."""

    def add(self, later: Self) -> None:
        self.usage.add(later.usage)
        for name, group in later.groups.items():
            self.groups[name].add(group)

    def rows(self) -> dict[str, GroupTally]:
        """The unweighted counts of each row of the report."""
        rows: dict[str, GroupTally] = defaultdict(GroupTally)
        for (name, _), group in sorted(self.groups.items()):
            rows[name].add(GroupTally(whole=group.finished(), sample=group.sample, loss=group.loss))
        return dict(rows)

    def total(self) -> GroupTally:
        """The weighted counts of all the text."""
        total = GroupTally()
        for (_, factor), group in self.groups.items():
            if factor:
                total.add(GroupTally(whole=group.finished().weighted(factor), loss=group.loss))
        return total


class Tallies(list[Tally]):
    """A `Tally` for each tokenizer."""

    def add(self, later: Self) -> None:
        for tally, more in zip(self, later, strict=True):
            tally.add(more)


class Meter:
    """Tallies a stream with all the tokenizers. It is pickled and sent to the workers."""

    def __init__(
        self,
        tokenizers: Sequence[Tokenizer],
        baseline: int | None,
        graphs: Sequence[TokenGraph] = (),
    ) -> None:
        """Pass the tokenizers' `graphs` if they exist already, which saves making them again."""
        graphs = graphs or [TokenGraph.of(tokenizer.parsed) for tokenizer in tokenizers]
        self._encoders = list(map(_Encoder, tokenizers, graphs))
        self._baseline = baseline

    def __call__(self, stream: Stream) -> Tallies:
        tallies = Tallies(Tally() for _ in self._encoders)
        for row, factor, batch in stream:
            if batch.split:
                raise InputError(f"{row} holds counted words. Give the text itself.")
            for tally, group in zip(tallies, self._measure(batch, factor, tallies), strict=True):
                tally.groups[row, factor].add(group)
        return tallies

    def _measure(self, batch: Batch, factor: int, tallies: Tallies) -> list[GroupTally]:
        documents = batch.documents
        of_text = _count_text(documents)
        tables = [of_text.copy() for _ in self._encoders]
        losses = [
            encoder.count(batch, factor, tally.usage, table)
            for encoder, tally, table in zip(self._encoders, tallies, tables, strict=True)
        ]
        if self._baseline is not None:
            for table in tables:
                table[Count.BASELINE] = tables[self._baseline][Count.TOKENS]
        groups = [_gathered(table, batch, loss) for table, loss in zip(tables, losses, strict=True)]
        if len(documents) > batch.continues:
            groups[0].sample = _sample(documents.slice(batch.continues, len(documents)))
        return groups


class _Encoder:
    def __init__(self, tokenizer: Tokenizer, graph: TokenGraph) -> None:
        self._tokenizer, self._round_trip = tokenizer, RoundTrip(tokenizer)
        self._classes = TokenClasses(graph)
        file = tokenizer.parsed
        unknown = [file.ids[file.unknown]] if file.unknown in file.ids else []
        self._kinds = {Count.UNKNOWN: unknown, Count.FALLBACK: list(file.fallback_bytes)}

    def count(
        self, batch: Batch, factor: int, usage: Usage, table: NDArray[np.int64]
    ) -> Loss | None:
        """Fill in the counts that depend on the tokenizer, and give an example of what it loses."""
        column = usage.encode(self._tokenizer, batch, factor)
        table[Count.TOKENS] = np.diff(column.first)
        for kind, ids in self._kinds.items():
            if ids:
                table[kind] = column.occurrences(ids)
        table[BY_CLASS] = self._classes.count(column)
        table[Count.BROKEN_LINE_ENDS] = self._classes.broken_line_ends(column)
        losses = self._round_trip.losses(batch, column)
        table[Count.LOST, [loss.row for loss in losses]] = 1
        table[Count.LOST_WHEN_NORMALIZED, self._round_trip.unexplained(batch, column, losses)] = 1
        found = ((batch.continues and loss.row == 0, loss.difference()) for loss in losses)
        return min(found, default=None)


def _count_text(documents: Strings) -> NDArray[np.int64]:
    """A table with a row for each `Count` and a column for each document."""
    table = np.zeros((len(Count), len(documents)), np.int64)
    table[Count.DOCUMENTS], table[Count.BYTES] = 1, documents.lengths
    in_text = [Count.CHARACTERS, Count.WORDS, Count.LINE_ENDS]
    table[in_text] = count_in_text(documents).reshape(-1, len(in_text)).T
    return table


def _gathered(table: NDArray[np.int64], batch: Batch, loss: Loss | None) -> GroupTally:
    """Sum a batch's table. The first and last documents stay apart, as they may have been cut."""
    if batch.repeats is not None:
        return GroupTally(whole=Moments.of(table, batch.repeats), loss=loss)
    # An end that lies inside the batch is never joined to anything, so its byte does not matter.
    ends = batch.documents.content[[0, -1]].tolist()
    first, last = (Stretch(table[:, i].copy(), *ends) for i in (0, -1))
    return GroupTally(
        head=first if batch.continues else None,
        whole=Moments.of(table[:, int(batch.continues) : -1]),
        tail=last if table.shape[1] > batch.continues else None,
        loss=loss,
    )


def _moments_of(stretch: Stretch | None) -> Moments:
    return Moments.of(stretch.counts[:, None]) if stretch else Moments()


def _sample(documents: Strings) -> tuple[int, int, bytes]:
    """Pick the start of one document as a sample: the longest start, with ties broken by hash."""
    lengths = np.minimum(documents.lengths, SAMPLE_BYTES)
    longest = int(lengths.max())
    starts = documents.offsets[:-1][lengths == longest].tolist()
    texts = (documents.data[start : start + longest].tobytes() for start in starts)
    return min((-longest, xxhash.xxh3_64_intdigest(text), text) for text in texts)
