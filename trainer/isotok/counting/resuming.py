"""The map stage with a work directory: reuse what is there, and save what is counted."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from isotok.corpus import ReadReport, Shard
from isotok.counting.checkpoints import (
    Checkpoint,
    PieceWriter,
    folder_for,
    records_in,
    work_dir_errors,
)
from isotok.counting.tasks import Partitioning, Reports, count_shards
from isotok.dataset.shared_paths import check_work_dir
from isotok.engine import Executor
from isotok.engine.executor import Produced, Production, divert
from isotok.progress import Advance, Progress

if TYPE_CHECKING:
    from isotok.text import Pipeline

_MOST_TO_LOSE = 2**28  # Bytes of input in a task, and so the work that one kill can undo.

Saved = tuple[int, Checkpoint]
"""A checkpoint, and the number of the source that it stands for in this run."""


@dataclass(frozen=True)
class Resumption:
    work_dir: str
    pipeline: Pipeline
    partitioning: Partitioning
    executor: Executor
    progress: Progress

    def count(self, shards: Iterable[Shard], advance: Advance) -> Iterator[Produced[Reports]]:
        """Data from memory has no identity, so it is counted as it comes, and not saved."""
        with work_dir_errors(self.work_dir):
            check_work_dir(self.work_dir, self.executor)
        stored: list[Shard] = []

        def from_memory() -> Iterator[Shard]:
            for shard in shards:
                if shard.held is None:
                    stored.append(shard)
                else:
                    yield shard

        task = partial(count_shards, self.pipeline, self.partitioning)
        yield from self.executor.deal(task, from_memory(), None, advance)
        yield from map(_as_produced, self._count_stored(stored, advance))

    def _count_stored(self, shards: Sequence[Shard], advance: Advance) -> Iterator[Saved]:
        folder = folder_for(self.work_dir, self.pipeline.fingerprint)
        reused = self._find(folder, shards)
        left = list(_not_covered(shards, reused))
        total, size = (sum(shard.size for shard in some) for some in (shards, left))
        if reused:
            self.progress.note(
                f"Reusing the counts of {len(shards) - len(left):,} of {len(shards):,} shards "
                f"from {self.work_dir}."
            )
        advance(total - size)
        yield from reused
        largest = min(_MOST_TO_LOSE, total // (8 * self.executor.workers))
        batches = (
            list(of_source)
            for batch in self.executor.batches(left, size, largest)
            for _, of_source in groupby(batch, lambda shard: shard.source)
        )
        task = partial(_count_and_save, folder, self.pipeline, self.partitioning)
        for saved, _ in self.executor.produce(task, batches, advance):
            yield saved

    def _find(self, folder: str, shards: Sequence[Shard]) -> list[Saved]:
        with work_dir_errors(self.work_dir):
            records = list(self.executor.map(partial(Checkpoint.read, folder), records_in(folder)))
            chosen = list(_cover(shards, [record for record in records if record]))
            intact = list(self.executor.map(Checkpoint.is_intact, [saved for _, saved in chosen]))
        if damaged := records.count(None) + intact.count(False):
            self.progress.note(f"Ignoring damaged checkpoints in {self.work_dir}: {damaged}.")
        return [saved for saved, whole in zip(chosen, intact, strict=True) if whole]


def _count_and_save(
    folder: str, pipeline: Pipeline, partitioning: Partitioning, shards: list[Shard]
) -> Production[Saved]:
    writer = PieceWriter(folder)
    reports = yield from divert(count_shards(pipeline, partitioning, shards), writer.add)
    ((source, report),) = reports.items()
    identities = [str(shard.identity) for shard in shards]
    checkpoint = Checkpoint(folder, identities, report.to_data(), writer.pieces)
    checkpoint.write()
    return source, checkpoint


def _as_produced(saved: Saved) -> Produced[Reports]:
    source, checkpoint = saved
    return {source: ReadReport.from_data(checkpoint.report)}, checkpoint.parcels_for(source)


def _cover(shards: Sequence[Shard], checkpoints: Sequence[Checkpoint]) -> Iterator[Saved]:
    """Choose checkpoints, largest first, that hold only wanted shards and none too often."""
    starting_with = defaultdict(list)
    for checkpoint in sorted(checkpoints, key=lambda checkpoint: -len(checkpoint.shards)):
        starting_with[checkpoint.shards[0]].append(checkpoint)
    wanted = Counter((shard.source, shard.identity) for shard in shards)
    for shard in shards:
        for checkpoint in starting_with.get(str(shard.identity), ()):
            held = Counter((shard.source, identity) for identity in checkpoint.shards)
            if all(wanted[key] >= times for key, times in held.items()):
                wanted.subtract(held)
                yield shard.source, checkpoint


def _not_covered(shards: Sequence[Shard], reused: Sequence[Saved]) -> Iterator[Shard]:
    covered = Counter((source, name) for source, record in reused for name in record.shards)
    for shard in shards:
        if covered[key := (shard.source, str(shard.identity))]:
            covered[key] -= 1
        else:
            yield shard
