"""A hash of what each source and group holds: its words, their counts, and its sizes.

The hash is taken from the summed counts, as they are made. It does not
depend on how the text was stored, ordered or cut, nor on whether the counts came from a checkpoint.
"""

from collections import Counter
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from isotok.counting.counts import Counts


class ContentHashes(NamedTuple):
    sources: list[str]
    groups: list[str]
    """A hash for each group, in the order of `Mixture.parts`."""


def content_hashes(counts: Counts) -> ContentHashes:
    """Hash each source and group. A source is hashed as one group, whatever its `group_by`."""
    of_group = counts.sums_of_hashes
    of_source: Counter[int] = Counter()
    for (source, _), total in of_group.items():
        of_source[source] += total
    return ContentHashes(
        [
            _digest(report.documents.total(), report.bytes.total(), of_source[source])
            for source, report in enumerate(counts.reports)
        ],
        [_digest(g.documents, g.size, of_group[key]) for key, g in counts.mixture.parts.items()],
    )


def _digest(documents: int, size: int, sum_of_hashes: int) -> str:
    return xxh3_64_hexdigest(f"{documents} {size} {sum_of_hashes % 2**128}".encode())
