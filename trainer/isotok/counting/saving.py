"""Writes the sums as a counts file, merging sorted runs that need not fit in memory together."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from isotok.corpus import counts_file
from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.word_blocks import WordBlock
from isotok.dataset import Dataset
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Shuffle, Yields
from isotok.errors import IsotokError
from isotok.stopping import interruptible
from isotok.strings import Strings
from isotok.words import WordTable

_SMALLEST_CHUNK = 2**16


@overflow_errors()
def write_counts_file(counts: Counts, dataset: Dataset, path: str) -> None:
    """The file holds the sums as they are: unweighted and unfiltered."""
    groups = counts.mixture.parts
    # Merging holds two chunks of each run, and then a merged copy of them all.
    chunk_bytes = max(dataset.executor.task_memory // (8 * len(counts.sums)), _SMALLEST_CHUNK)
    task = partial(_sort_groups, {key: n for n, key in enumerate(groups)}, chunk_bytes)
    runs: dict[int, list[Iterator[WordTable]]] = defaultdict(list)
    with dataset.progress.stage("Sorting"):
        for _, blocks in dataset.executor.produce(task, counts.sums):
            by_group = Shuffle()
            by_group.add(blocks)
            for number, chunks in by_group.partitions():
                runs[number].append(t for chunk in chunks for t in chunk.load().tables.values())
    parts = (
        counts_file.GroupCounts(
            one.source, one.group, one.documents, one.size, _merge_runs(runs[number])
        )
        for number, one in enumerate(groups.values())
    )
    try:
        with dataset.progress.stage("Writing"):
            counts_file.write(path, dataset.pipeline.fingerprint, parts)
    except OSError as error:
        raise IsotokError(
            f"Cannot write {path}: {error.strerror or error}. Make room or choose another place."
        ) from None


def _sort_groups(
    numbers: dict[GroupId, int], chunk_bytes: int, sums: BlockRef[WordBlock]
) -> Yields[WordBlock, None]:
    """Yield each group's words in canonical order, a chunk at a time, under the group's number."""
    for key, unsorted in sums.load().tables.items():
        table = unsorted.canonical()
        rows = max(len(table) * chunk_bytes // table.nbytes, 1)
        for start in interruptible(range(0, len(table), rows)):
            yield numbers[key], WordBlock.of([key], [_slice(table, start, start + rows)])


def _slice(table: WordTable, start: int, stop: int) -> WordTable:
    return WordTable(table.words.slice(start, stop), table.counts[start:stop])


def _merge_runs(runs: Iterable[Iterator[WordTable]]) -> Iterator[WordTable]:
    """Interleave canonical runs that share no word, holding two chunks of each at most."""
    cursors = [_Cursor(run) for run in runs]
    while cursors := [cursor for cursor in cursors if cursor.top_up()]:
        # Whatever is still unread comes after the earliest of the last rows in hand.
        bound = min(_rank(cursor.held, len(cursor.held) - 1) for cursor in cursors)
        yield WordTable.merge([cursor.take_through(bound) for cursor in cursors])


def _concatenate(tables: Sequence[WordTable]) -> WordTable:
    counts = np.concatenate([np.empty(0, np.uint64), *(table.counts for table in tables)])
    return WordTable(Strings.concat([table.words for table in tables]), counts)


def _rank(table: WordTable, row: int) -> tuple[int, bytes]:
    return -int(table.counts[row]), table.words[row]


class _Cursor:
    def __init__(self, chunks: Iterator[WordTable]) -> None:
        self.held = _concatenate([])
        self._chunks = chunks
        self._low_water = 0

    def top_up(self) -> bool:
        """Load the next chunk when half of the last is gone, so that rounds stay large."""
        if len(self.held) <= self._low_water and (chunk := next(self._chunks, None)):
            self._low_water = len(chunk) // 2
            self.held = _concatenate([self.held, chunk])
        return len(self.held) > 0

    def take_through(self, bound: tuple[int, bytes]) -> WordTable:
        held = self.held
        cut = bisect_right(range(len(held)), bound, key=partial(_rank, held))
        self.held = _slice(held, cut, len(held))
        return _slice(held, 0, cut)
