"""Writes the sums as a counts file."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from isotok.corpus import counts_file
from isotok.errors import IsotokError
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.counting.counts import Counts


def write(counts: Counts, path: str) -> None:
    labels = [source.label for source in counts.corpus.sources]
    sizes: Counter[counts_file.Part] = Counter()
    for label, report in zip(labels, counts.reports, strict=True):
        sizes.update({(label, group): size for group, size in report.bytes.items()})
    parts = defaultdict(list)
    for parcel in counts.sums:
        for (source, group), table in parcel.load().items():
            parts[labels[source], group].append(table)
    tables = {part: WordTable.sum(pieces).canonical() for part, pieces in parts.items()}
    try:
        counts_file.write(path, counts.pipeline.fingerprint, tables, sizes)
    except OSError as error:
        raise IsotokError(
            f"Cannot write {path}: {error.strerror or error}. Make room or choose another place."
        ) from None
