"""Map tasks count shards and split the words by hash; reduce tasks sum each partition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from isotok.corpus import Corpus, ReadReport, Shard
from isotok.corpus.reading import check_groups
from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.tasks import Partitioning, Reports, count_shards, sum_partition
from isotok.dataset.mixture import check_shares, mix
from isotok.dataset.selection import Selection
from isotok.dataset.shared_paths import check_corpus
from isotok.engine import Executor
from isotok.engine.blocks import Parcel
from isotok.engine.executor import Produced
from isotok.errors import InputError
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.config import Config
    from isotok.text import Pipeline

_SMALLEST_SHARD, _LARGEST_SHARD = 2**20, 2**28


def count(
    corpus: Corpus, pipeline: Pipeline, config: Config, executor: Executor, progress: Progress
) -> Counts:
    """Sum every word of each source and group. The sums stay with the executor."""
    check_shares(corpus.sources)
    check_corpus(corpus, executor)
    size = shard_size(corpus, config, executor)
    selection = Selection(corpus, pipeline, config, executor, progress, size)
    with overflow_errors():
        partitioning, produced = _map(
            selection.shards, corpus, pipeline, config, executor, progress
        )
        reports = sum_reports(produced, corpus, progress)
        partitions = _shuffle(produced, partitioning)
        mixture = mix(corpus.sources, config.balance, reports, progress)
        sums = _reduce(partitions, partitioning, executor, progress)
    if not sums:
        raise InputError(_why_empty(corpus, reports))
    return Counts(corpus, pipeline, config, executor, progress, reports, sums, selection, mixture)


def shard_size(corpus: Corpus, config: Config, executor: Executor) -> int:
    if config.run.shard_size != "auto":
        return config.run.shard_size
    # Saved counts are found by their shards, which must then not depend on the workers.
    workers = 16 if config.run.work_dir else executor.workers
    wanted = (corpus.size or 2**32) // (64 * workers)
    # A power of two, so that a corpus which has grown a little is still cut in the same places.
    return min(max(1 << wanted.bit_length(), _SMALLEST_SHARD), _LARGEST_SHARD)


def sum_reports(
    produced: Iterable[Produced[Reports]], corpus: Corpus, progress: Progress
) -> list[ReadReport]:
    """One for each source, with its warnings shown."""
    reports = [ReadReport() for _ in corpus.sources]
    for of_task, _ in produced:
        for source, report in of_task.items():
            reports[source] += report
            check_groups(len(reports[source].bytes), corpus.sources[source].group_by)
    for report in reports:
        for warning in report.warnings():
            progress.warn(warning)
    return reports


def _map(
    shards: Iterable[Shard],
    corpus: Corpus,
    pipeline: Pipeline,
    config: Config,
    executor: Executor,
    progress: Progress,
) -> tuple[Partitioning, list[Produced[Reports]]]:
    with progress.stage("Counting", corpus.size, "B") as advance:
        if config.run.work_dir:
            from isotok.counting import checkpoints, resuming

            partitioning = Partitioning(
                checkpoints.PARTITIONS, executor.task_memory, executor.spill_folder
            )
            work = resuming.Resumption(
                config.run.work_dir, pipeline, partitioning, executor, progress
            )
            return partitioning, list(work.count(shards, advance))
        partitions = min(max(4 * executor.workers, 16), 64)
        partitioning = Partitioning(partitions, executor.task_memory, executor.spill_folder)
        task = partial(count_shards, pipeline, partitioning)
        return partitioning, list(executor.deal(task, shards, corpus.size, advance))


def _shuffle(produced: list[Produced[Reports]], partitioning: Partitioning) -> list[list[Parcel]]:
    """Move the handles out of `produced`, so that each is freed once it has been summed."""
    partitions: list[list[Parcel]] = [[] for _ in range(partitioning.count)]
    while produced:
        for number, parcel in enumerate(produced.pop()[1]):
            if parcel.extent.words:
                partitions[number % partitioning.count].append(parcel)
    return [parcels for parcels in partitions if parcels]


def _reduce(
    partitions: list[list[Parcel]],
    partitioning: Partitioning,
    executor: Executor,
    progress: Progress,
) -> list[Parcel]:
    def handed_over() -> Iterator[list[Parcel]]:
        while partitions:
            yield partitions.pop()

    sums: list[Parcel] = []
    with progress.stage("Summing", len(partitions), "partitions") as advance:
        for _, parcels in executor.produce(partial(sum_partition, partitioning), handed_over()):
            sums += parcels
            advance(1)
    return sums


def _why_empty(corpus: Corpus, reports: list[ReadReport]) -> str:
    names = ", ".join(source.label for source in corpus.sources[:3])
    if any(report.bytes.total() for report in reports):
        return (
            f"The corpus ({names}) has text, but the pipeline leaves no word of it. "
            "`isotok check` shows how it is split."
        )
    return f"The corpus ({names}) is empty. Check its paths, `field`, and any options that select."
