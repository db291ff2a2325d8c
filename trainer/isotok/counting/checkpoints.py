"""The map stage with a work directory: reuse the counts that are there, and save new ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, tee

from isotok import storage
from isotok.corpus import ReadReport, Shard
from isotok.counting.checkpoint_files import PARTITIONS, CountsCheckpoint, folder_for, write_blocks
from isotok.counting.tasks import count_shards
from isotok.counting.word_blocks import WordBlock
from isotok.dataset.scanning import Dataset, Scan, ShardReader
from isotok.dataset.shared_paths import check_work_dir
from isotok.dataset.work_files import work_dir_errors
from isotok.engine import Yields

_MOST_TO_LOSE = 2**28  # Bytes of input in a task, and so the work that one kill can undo.


Saved = tuple[int, CountsCheckpoint]
"""The number of a source in this run, and a checkpoint of some of its shards."""


def count_with_checkpoints(dataset: Dataset, partitions: int, work_dir: str) -> Scan:
    """Count the shards that no checkpoint covers, and return the blocks of all shards.

    A shard with no identity cannot be recognized in a later run, so its counts are not saved.
    """
    with work_dir_errors(work_dir):
        check_work_dir(work_dir, dataset.executor)
    stored: list[Shard] = []

    def without_identity() -> Iterator[Shard]:
        for shard in dataset.shards:
            if shard.identity:
                stored.append(shard)
            else:
                yield shard

    if dataset.size is None or not all(file.version for file in dataset.corpus.files):
        task = partial(count_shards, partitions)
        scan = dataset.scan_items(without_identity(), None, task, "Counting")
    else:
        scan = Scan([ReadReport() for _ in dataset.corpus.sources])
        stored += dataset.shards

    folder = folder_for(work_dir, dataset.pipeline.fingerprint)
    with work_dir_errors(work_dir):
        reused = _find(dataset, folder, stored)
    left = list(_not_covered(stored, reused))
    if reused:
        dataset.progress.note(
            f"Reusing the counts of {len(stored) - len(left):,} of {len(stored):,} shards "
            f"from {work_dir}."
        )
    total, size = (sum(shard.size for shard in some) for some in (stored, left))
    largest = min(_MOST_TO_LOSE, total // (8 * dataset.executor.workers))
    saved = list(reused)
    saving = partial(_count_and_save, folder)
    dataset.scan_items(left, size, saving, "Counting", saved.extend, largest)
    for source, checkpoint in saved:
        scan.shuffle.add(checkpoint.refs(source, partitions))
        scan.reports[source] += ReadReport.from_data(checkpoint.report)
    return scan


def _find(dataset: Dataset, folder: str, shards: Sequence[Shard]) -> list[Saved]:
    """The intact checkpoints in `folder` that this run can reuse."""
    paths = [file.path for file in storage.list_files(folder) if file.path.endswith(".record")]
    records = list(dataset.executor.map(partial(CountsCheckpoint.read, folder), paths))
    chosen = list(_cover(shards, [record for record in records if record]))
    intact = list(dataset.executor.map(CountsCheckpoint.is_intact, [saved for _, saved in chosen]))
    if damaged := records.count(None) + intact.count(False):
        work_dir = dataset.config.run.work_dir
        dataset.progress.note(f"Ignoring damaged checkpoints in {work_dir}: {damaged}.")
    return [saved for saved, whole in zip(chosen, intact, strict=True) if whole]


def _cover(shards: Sequence[Shard], checkpoints: Sequence[CountsCheckpoint]) -> Iterator[Saved]:
    """Choose checkpoints that hold only this run's shards, largest first. No shard is in two."""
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


def _count_and_save(
    folder: str, reader: ShardReader, shards: Iterable[Shard]
) -> Yields[WordBlock, list[Saved]]:
    """Count shards and save a checkpoint for each source. The task yields no blocks."""
    yield from ()
    saved = []
    for source, of_source in groupby(shards, lambda shard: shard.source):
        to_count, counted = tee(of_source)
        files = list(write_blocks(folder, count_shards(PARTITIONS, reader, to_count)))
        identities = [str(shard.identity) for shard in counted]
        checkpoint = CountsCheckpoint(folder, identities, reader.reports[source].to_data(), files)
        checkpoint.write()
        saved.append((source, checkpoint))
    return saved
