"""Batches of documents, about a megabyte each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen
from isotok.common.strings import Strings

BATCH_BYTES = 960 << 10
_SMALL_BYTES = 32 << 10


@frozen
class Batch:
    """Documents in valid UTF-8. Their buffers may be reused for the next batch."""

    documents: Strings
    group: str = ""
    continues: bool = False
    """Whether the first document continues a large document that was cut between two words."""
    repeats: NDArray[np.uint64] | None = None
    """How many times each document occurs. None means once each."""
    split: bool = False
    """Whether the documents are already words, from a file that `isotok count` wrote."""

    @property
    def nbytes(self) -> int:
        return int(self.documents.offsets[-1] - self.documents.offsets[0])

    def sizes(self) -> NDArray[np.int64] | NDArray[np.object_]:
        """Each document's length times its repeats. The product can pass 2**64."""
        lengths = self.documents.lengths
        return lengths if self.repeats is None else lengths.astype(object) * self.repeats

    def copy(self) -> Batch:
        """A copy that stays valid after the next batch is read."""
        offsets, content = self.documents.offsets, self.documents.content
        return replace(self, documents=Strings(offsets - offsets[0], content.copy()))

    def take(self, rows: NDArray[np.int64]) -> Batch:
        repeats = None if self.repeats is None else self.repeats[rows]
        return replace(self, documents=self.documents.take(rows), repeats=repeats)

    def filter(self, keep: NDArray[np.bool_]) -> Batch:
        return self if keep.all() else self.take(np.flatnonzero(keep))


def rows_by_label(labels: NDArray[np.integer]) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Each distinct label, ascending, with the rows that have it."""
    order = np.argsort(labels, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(rows):
            yield int(labels[rows[0]]), rows


def even_out(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join small batches of a group, cut large batches, and drop empty documents.

    The documents of each group keep their order.
    """
    held: dict[str, list[bytes]] = {}
    held_bytes = 0
    for batch in batches:
        size = batch.nbytes
        is_small = size < _SMALL_BYTES and len(batch.documents) < 64
        is_held = is_small and batch.repeats is None and not batch.continues
        if is_held:
            texts = batch.documents if len(batch.documents) != 1 else [batch.documents[0]]
            held.setdefault(batch.group, []).extend(filter(None, texts))
            held_bytes += size
        # The start of a document must go out before its rest.
        goes_after = batch.continues or (not is_held and batch.group in held)
        if held_bytes >= BATCH_BYTES or goes_after:
            yield from _release(held)
            held_bytes = 0
        if not is_held:
            yield from _cut(_without_empties(batch))
    yield from _release(held)


def _release(held: dict[str, list[bytes]]) -> Iterator[Batch]:
    """Yield the held documents as one batch for each group, and empty `held`."""
    documents, start = Strings.of(chain(*held.values())), 0
    for group, texts in held.items():
        if texts:
            yield Batch(documents.slice(start, start + len(texts)), group)
            start += len(texts)
    held.clear()


def _without_empties(batch: Batch) -> Batch:
    offsets = batch.documents.offsets
    keep = offsets[1:] > offsets[:-1]
    return batch.filter(keep if batch.repeats is None else keep & (batch.repeats > 0))


def _cut(batch: Batch) -> Iterator[Batch]:
    offsets = batch.documents.offsets
    if batch.nbytes < 2 * BATCH_BYTES:
        yield from [batch] if batch.nbytes else []
        return
    start = 0
    while start < len(batch.documents):
        stop = min(int(offsets.searchsorted(offsets[start] + BATCH_BYTES)), len(batch.documents))
        repeats = None if batch.repeats is None else batch.repeats[start:stop]
        yield replace(batch, documents=batch.documents.slice(start, stop), repeats=repeats)
        start = stop
