"""Keeps or drops documents by a hash of their text, so that order and sharding cannot matter."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import xxhash
from numpy.typing import NDArray

from isotok.common.frozen import frozen_value
from isotok.common.strings import Strings
from isotok.corpus.batches import Batch
from isotok.corpus.repeated_lines import LongLines
from isotok.corpus.report import ReadReport

KEYS = 1 << 64
"""The number of possible keys. A document has two keys: the halves of its xxh3-128 hash."""

HOLDOUT_KEY, SAMPLE_KEY = 0, 1

_WIDEST_CHARACTER = 4


def keys_of(documents: Strings) -> NDArray[np.uint64]:
    """The hash keys of the documents, as a row of two for each."""
    return keys_between(documents.data, documents.offsets[:-1], documents.offsets[1:])


def keys_between(
    data: NDArray[np.uint8], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.uint64]:
    view = data.data
    texts = (view[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True))
    digests = b"".join(map(xxhash.xxh3_128_digest, texts))
    return np.frombuffer(digests, ">u8").astype(np.uint64).reshape(-1, 2)


@frozen_value
class Filter:
    """Which of a shard's documents are read. With any filter, documents are read whole."""

    duplicates: bytes | None = None
    """A bit for each document in reading order, set for a duplicate. Missing bits are 0."""
    holdout: int = 0
    """Documents whose holdout key is below this are held out."""
    held_out: bool = False
    """Whether to read the held-out documents in place of the training documents."""
    sample: int = KEYS
    """Documents whose sample key is below this are kept."""
    lines: bytes | None = None
    """A bit for each long line of the kept documents, set for a line to remove."""
    truncate: int | None = None
    """The characters to keep of each kept document. Lines are removed from what is left."""

    @property
    def bytes_needed(self) -> int | None:
        """How much of a document's start is enough, or None if the whole must be hashed."""
        # Removing lines needs no more, as it follows truncation.
        is_hashed = replace(self, truncate=None, lines=None) != Filter()
        return None if is_hashed or not self.truncate else _WIDEST_CHARACTER * self.truncate

    @property
    def duplicate_count(self) -> int:
        return int.from_bytes(self.duplicates or b"").bit_count()

    def keeps(self, keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Which documents pass the holdout and the sample. Duplicates are dropped by position."""
        passes: NDArray[np.bool_] = (keys[:, HOLDOUT_KEY] < self.holdout) == self.held_out
        return passes & (keys[:, SAMPLE_KEY] < self.sample)

    def apply(self, batches: Iterable[Batch], report: ReadReport) -> Iterator[Batch]:
        kept = self._documents(batches, report)
        if self.truncate:
            kept = map(partial(_truncated, self.truncate), kept)
        return kept if self.lines is None else _without_lines(self.lines, kept)

    def _documents(self, batches: Iterable[Batch], report: ReadReport) -> Iterator[Batch]:
        position = 0
        for batch in batches:
            report.filtered_groups.add(batch.group)
            size = len(batch.documents)
            keep = np.ones(size, np.bool_)
            if self.duplicates is not None:
                keep &= ~_bits(self.duplicates, position, size)
                batch = replace(batch, repeats=None)
            if self.holdout or self.held_out or self.sample < KEYS:
                keys = keys_of(batch.documents)
                if self.holdout:
                    is_held, lengths = keys[:, HOLDOUT_KEY] < self.holdout, batch.documents.lengths
                    report.sides["held out"] += int(lengths[keep & is_held].sum())
                    report.sides["kept"] += int(lengths[keep & ~is_held].sum())
                keep &= self.keeps(keys)
            position += size
            if keep.any():
                yield batch.filter(keep)


def _truncated(characters: int, batch: Batch) -> Batch:
    documents = batch.documents
    if not len(rows := np.flatnonzero(documents.lengths > characters)):
        return batch
    # Each document is divided in two, and the first parts are kept.
    bounds, view = np.repeat(documents.offsets, 2)[1:], documents.data.data
    for row in rows.tolist():
        start, stop = bounds[2 * row : 2 * row + 2].tolist()
        head = view[start : min(stop, start + _WIDEST_CHARACTER * characters)]
        bounds[2 * row + 1] = start + len(str(head, "utf-8", "ignore")[:characters].encode())
    starts = Strings(bounds, documents.data).take(np.arange(0, 2 * len(documents), 2))
    return replace(batch, documents=starts)


def _without_lines(bitmap: bytes, batches: Iterable[Batch]) -> Iterator[Batch]:
    position = 0
    for batch in batches:
        lines = LongLines.of(batch.documents)
        rests = lines.remove(batch, _bits(bitmap, position, len(lines)))
        yield from (rest for rest in rests if len(rest.documents))
        position += len(lines)


def _bits(bitmap: bytes, start: int, size: int) -> NDArray[np.bool_]:
    first, skip = divmod(start, 8)
    length = (skip + size + 7) // 8
    packed = np.frombuffer(bitmap[first : first + length].ljust(length, b"\0"), np.uint8)
    return np.unpackbits(packed, bitorder="little")[skip : skip + size].astype(np.bool_)
