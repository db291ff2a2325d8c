"""The lines of documents that `deduplicate_lines` looks at, and their removal."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.frozen import frozen
from isotok.common.strings import Strings, offsets_of
from isotok.corpus.batches import Batch

SHORTEST_LINE = 16
"""In bytes, without the line break. Shorter lines, such as `}` or `else:`, repeat by nature."""


@frozen
class LongLines:
    """The lines of at least `SHORTEST_LINE` bytes, as offsets into the `content` of documents."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Where each line's text ends, before its LF or CRLF."""
    stops: NDArray[np.int64]
    """Where each removal ends: after the line break and any blank lines that follow.

    Blank lines that were left behind would pile up into runs that no real text has.
    """
    rows: NDArray[np.int64]
    """The document that each line is in."""

    @classmethod
    def of(cls, documents: Strings) -> Self:
        content, offsets = documents.content, documents.offsets - documents.offsets[0]
        bounds = np.sort(np.append(offsets, _core.line_offsets(content)), kind="stable")
        bounds = bounds[np.diff(bounds, prepend=-1) > 0]
        starts, stops = bounds[:-1], bounds[1:]
        has_break = content[stops - 1] == ord("\n")
        ends = (
            stops - has_break - (has_break & (content[np.maximum(stops - 2, starts)] == ord("\r")))
        )
        is_long = ends - starts >= SHORTEST_LINE
        has_text = np.maximum.reduceat(content, starts) > ord(" ")
        resumes = np.sort(np.append(offsets, starts[is_long | has_text]), kind="stable")
        starts, stops = starts[is_long], resumes[resumes.searchsorted(stops[is_long])]
        return cls(starts, ends[is_long], stops, offsets.searchsorted(starts, "right") - 1)

    def __len__(self) -> int:
        return len(self.starts)

    def remove(self, batch: Batch, is_copy: NDArray[np.bool_]) -> Iterator[Batch]:
        """The batch without the lines that `is_copy` marks.

        A document that repeats keeps its long lines only the first time.
        """
        rest = replace(batch, documents=self._without(batch.documents, is_copy), repeats=None)
        yield rest.filter(rest.documents.lengths > 0)
        if batch.repeats is not None:
            short = self._without(batch.documents, np.ones(len(self), np.bool_))
            again = replace(batch, documents=short, repeats=batch.repeats - np.uint64(1))
            yield again.filter((short.lengths > 0) & (batch.repeats > 1))

    def _without(self, documents: Strings, chosen: NDArray[np.bool_]) -> Strings:
        if not chosen.any():
            return documents
        starts, stops, content = self.starts[chosen], self.stops[chosen], documents.content
        lengths = documents.lengths
        np.subtract.at(lengths, self.rows[chosen], stops - starts)
        # The stretches between these bounds are kept and removed in turn.
        bounds = np.concatenate([[0], np.column_stack([starts, stops]).ravel(), [len(content)]])
        kept = Strings(bounds, content).take(np.arange(0, len(bounds), 2))
        return Strings(offsets_of(lengths), kept.content)
