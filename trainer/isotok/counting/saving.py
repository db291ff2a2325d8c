"""Writes the sums as a counts file, holding only a little of each partition at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from isotok.corpus import counts_file
from isotok.counting.streaming import merge_runs
from isotok.counting.tasks import sort_groups
from isotok.engine.blocks import Key, Parcel
from isotok.errors import IsotokError
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.counting.counts import Counts

_SMALLEST_CHUNK = 2**16


def write(counts: Counts, path: str) -> None:
    runs = _sorted_runs(counts)
    parts = (
        counts_file.GroupCounts(
            part.source, part.group, part.documents, part.size, merge_runs(runs[key])
        )
        for key, part in counts.mixture.parts.items()
    )
    try:
        with counts.progress.stage("Writing"):
            counts_file.write(path, counts.pipeline.fingerprint, parts)
    except OSError as error:
        raise IsotokError(
            f"Cannot write {path}: {error.strerror or error}. Make room or choose another place."
        ) from None


def _sorted_runs(counts: Counts) -> dict[Key, list[Iterator[WordTable]]]:
    """For each source and group, a canonical run from every partition that has words of it."""
    # Merging holds two chunks of each run, and then a merged copy of them all.
    chunk_bytes = max(counts.executor.task_memory // (8 * len(counts.sums)), _SMALLEST_CHUNK)
    runs = defaultdict(list)
    with counts.progress.stage("Sorting"):
        for keys, parcels in counts.executor.produce(
            partial(sort_groups, chunk_bytes), counts.sums
        ):
            chunks = defaultdict(list)
            for key, parcel in zip(keys, parcels, strict=True):
                chunks[key].append(parcel)
            for key, run in chunks.items():
                runs[key].append(_loaded(key, run))
    return runs


def _loaded(key: Key, run: list[Parcel]) -> Iterator[WordTable]:
    return (parcel.load()[key] for parcel in run)
