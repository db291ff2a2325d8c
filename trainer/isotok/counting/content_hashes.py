"""A hash of what each source and group holds: its words, their counts, and its sizes.

The hash is taken from the summed counts, so it costs one pass over the distinct words. It does not
depend on how the text was stored, ordered or cut, nor on whether the counts came from a checkpoint.
"""

from collections import Counter
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from isotok import _core
from isotok.counting.counts import Counts
from isotok.counting.word_blocks import WordBlock
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Executor


class ContentHashes(NamedTuple):
    sources: list[str]
    groups: list[str]
    """A hash for each group, in the order of `Mixture.parts`."""


def content_hashes(counts: Counts, executor: Executor) -> ContentHashes:
    """Hash each source and group. A source is hashed as one group, whatever its `group_by`."""
    of_group: Counter[GroupId] = Counter()
    for sums in executor.map(_sums_of_hashes, counts.sums):
        of_group.update(sums)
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


def _sums_of_hashes(stored: BlockRef[WordBlock]) -> dict[GroupId, int]:
    block = stored.load()
    halves = _core.sums_of_hashes(block.words, block.counts, block.bounds)
    return {g: high << 64 | low for g, (high, low) in zip(block.groups, halves, strict=True)}


def _digest(documents: int, size: int, sum_of_hashes: int) -> str:
    return xxh3_64_hexdigest(f"{documents} {size} {sum_of_hashes % 2**128}".encode())
