"""The counts behind the metrics. Tallies of consecutive text add up the same wherever it is cut."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from isotok.corpus import Batch
from isotok.errors import InputError
from isotok.evaluate.report import Difference
from isotok.evaluate.round_trip import RoundTrip
from isotok.evaluate.trial_text import Stream
from isotok.evaluate.usage import Usage, repeated_sum
from isotok.strings import Strings, offsets_of
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.token_graph import TokenGraph

SAMPLE_BYTES = 500


class Edge(NamedTuple):
    """The state of a document at the point where the tallied text starts or ends."""

    in_word: bool = False
    lost: bool = False


@dataclass
class GroupTally:
    counts: Counter[str] = field(default_factory=Counter)
    head: Edge = field(default_factory=Edge)
    """All false unless the tallied text starts inside a document."""
    tail: Edge = field(default_factory=Edge)
    # Each of these is the least of its candidates, so that the order of documents cannot matter.
    sample: tuple[int, int, bytes] = (1, 0, b"")
    loss: tuple[bool, Difference] | None = None

    def add(self, later: Self) -> None:
        is_empty, was_one_part = not self.counts["bytes"], not self.counts["documents"]
        self.counts.update(later.counts)
        self.counts["words"] -= self.tail.in_word and later.head.in_word
        self.counts["lost"] -= self.tail.lost and later.head.lost
        if is_empty:
            self.head = later.head
        elif was_one_part:
            self.head = self.head._replace(lost=self.head.lost or later.head.lost)
        still_lost = self.tail.lost and not later.counts["documents"]
        self.tail = later.tail._replace(lost=later.tail.lost or still_lost)
        self.sample = min(self.sample, later.sample)
        self.loss = min(filter(None, (self.loss, later.loss)), default=None)


@dataclass
class Tally:
    usage: Usage = field(default_factory=Usage)
    """Weighted."""
    groups: dict[tuple[str, int], GroupTally] = field(
        default_factory=partial(defaultdict, GroupTally)
    )
    """Unweighted, by the row of the report and the factor that its text counts with."""

    def add(self, later: Self) -> None:
        self.usage.add(later.usage)
        for name, group in later.groups.items():
            self.groups[name].add(group)

    def rows(self) -> dict[str, GroupTally]:
        """Each row's text as it is, with every document counted once."""
        rows: dict[str, GroupTally] = defaultdict(GroupTally)
        for (name, _), group in sorted(self.groups.items()):
            rows[name].add(group)
        return dict(rows)

    def total(self) -> GroupTally:
        """All the text, with each count multiplied by its factor."""
        total = GroupTally()
        for (_, factor), group in self.groups.items():
            if factor:
                counts = Counter({name: factor * count for name, count in group.counts.items()})
                total.add(GroupTally(counts, loss=group.loss))
        return total


class Meter:
    """Tallies a stream with one tokenizer. It is pickled and sent to the workers."""

    def __init__(self, tokenizer: Tokenizer, graph: TokenGraph) -> None:
        self._tokenizer = tokenizer
        self._round_trip = RoundTrip(tokenizer)
        kinds = {
            "unknown": {graph.ids.get(graph.file.unknown or "")} - {None},
            "fallback": graph.file.fallback_bytes,
        }
        self._kinds = {kind: np.array(list(ids), np.uint32) for kind, ids in kinds.items() if ids}

    def __call__(self, stream: Stream) -> Tally:
        tally = Tally()
        for row, factor, batch in stream:
            if batch.split:
                raise InputError(f"{row} holds counted words. Give the text itself.")
            tally.groups[row, factor].add(self._measure(batch, tally.usage, factor))
        return tally

    def _measure(self, batch: Batch, usage: Usage, factor: int) -> GroupTally:
        documents = batch.documents
        text, starts = documents.content, documents.offsets[:-1] - documents.offsets[0]
        ids, first = column = usage.encode(self._tokenizer, batch, factor)
        in_word = (text != ord(" ")) & ((text < ord("\t")) | (text > ord("\r")))
        starts_word = np.append(False, in_word[1:] > in_word[:-1])
        starts_word[starts] = in_word[starts]
        losses = dict(self._round_trip.losses(batch, column))
        lost = np.zeros(len(documents), np.bool_)
        lost[list(losses)] = True

        def marked(marks: NDArray[np.bool_], bounds: NDArray[np.int64]) -> int:
            if batch.repeats is None:
                return int(np.count_nonzero(marks))
            return repeated_sum(np.diff(offsets_of(marks.astype(np.int64))[bounds]), batch)

        bounds = np.append(starts, len(text))
        counts = {
            "documents": repeated_sum(np.ones_like(lost), batch) - batch.continues,
            "bytes": repeated_sum(documents.lengths, batch),
            "characters": marked(text & 0xC0 != 0x80, bounds),
            "words": marked(starts_word, bounds),
            "tokens": repeated_sum(np.diff(first), batch),
            "lost": repeated_sum(lost, batch),
            **{kind: marked(np.isin(ids, these), first) for kind, these in self._kinds.items()},
        }
        found = ((batch.continues and row == 0, loss) for row, loss in losses.items())
        tally = GroupTally(Counter(counts), loss=min(found, default=None))
        tally.head = Edge(bool(in_word[0]), bool(lost[0])) if batch.continues else Edge()
        tally.tail = Edge(bool(in_word[-1]), bool(lost[-1]))
        if len(documents) > batch.continues:
            tally.sample = _sample(documents.slice(batch.continues, len(documents)))
        return tally


def _sample(documents: Strings) -> tuple[int, int, bytes]:
    """The start of a document: one that is long enough, and otherwise by its hash."""
    lengths = np.minimum(documents.lengths, SAMPLE_BYTES)
    longest = int(lengths.max())
    starts = documents.offsets[:-1][lengths == longest].tolist()
    texts = (documents.data[start : start + longest].tobytes() for start in starts)
    return min((-longest, xxhash.xxh3_64_intdigest(text), text) for text in texts)
