"""Writes the sums as a counts file, merging sorted runs that need not fit in memory together."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from isotok.common.word_table import WordTable
from isotok.corpus import counts_file
from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.sorted_runs import chunks_of, merge_runs
from isotok.counting.word_blocks import WordBlock
from isotok.dataset import Dataset
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Shuffle, Yields
from isotok.errors import IsotokError

_SMALLEST_CHUNK = 2**16


@overflow_errors()
def write_counts_file(counts: Counts, dataset: Dataset, path: str) -> None:
    """Write the counts to `path`. No weight is applied, and no word is dropped."""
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
            one.source, one.group, one.documents, one.size, merge_runs(runs[number])
        )
        for number, one in enumerate(groups.values())
    )
    try:
        with dataset.progress.stage("Writing"):
            counts_file.write(path, dataset.pipeline.fingerprint, parts)
    except OSError as error:
        reason = error.strerror or error
        raise IsotokError(
            f"Cannot write {path}: {reason}. Make room or choose another place."
        ) from None


def _sort_groups(
    numbers: dict[GroupId, int], chunk_bytes: int, sums: BlockRef[WordBlock]
) -> Yields[WordBlock, None]:
    """Yield each group's words in canonical order, a chunk at a time, under the group's number."""
    for key, unsorted in sums.load().tables.items():
        for chunk in chunks_of(unsorted.canonical(), chunk_bytes):
            yield numbers[key], WordBlock.of([key], [chunk])
