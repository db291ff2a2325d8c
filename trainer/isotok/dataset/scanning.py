"""The selected documents, and the one way to run a task over them."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from isotok import corpus
from isotok.common.stopping import interruptible
from isotok.corpus import Batch, Corpus, ReadReport, Shard
from isotok.corpus.reading import check_groups
from isotok.dataset.config import DataConfig
from isotok.dataset.mixture import Mixture, mix
from isotok.engine import Executor, Shuffle, Yields
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.text import Pipeline

R = TypeVar("R")


class ShardReader:
    """What a task reads its shards with. It keeps a report for each source."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.reports: dict[int, ReadReport] = defaultdict(ReadReport)

    def read(self, shard: Shard) -> Iterator[Batch]:
        return interruptible(corpus.read(shard, self.pipeline, self.reports[shard.source]))


ScanTask = Callable[[ShardReader, Iterable[Any]], Yields[Any, R]]


@dataclass
class Scan:
    """What the tasks of one pass read and yielded."""

    reports: list[ReadReport]
    """One for each source."""
    shuffle: Shuffle = field(default_factory=Shuffle)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Made by `select`, and usable while its executor is open."""

    config: DataConfig
    corpus: Corpus
    pipeline: Pipeline
    """Decides where a long document may be cut, and which counts files are accepted."""
    executor: Executor
    progress: Progress
    shards: Iterable[Any]
    """Shards with their filters. Data in memory is consumed as they are taken."""
    size: int | None
    """The stored bytes of the shards, or None if some data is in memory."""
    held_out: list[Shard] = field(default_factory=list)
    """The documents that `holdout` sets aside. Complete once all `shards` have been taken."""
    duplicates: Mapping[int, int] = field(default_factory=Counter)
    """How many documents of each source were dropped as copies."""

    def scan(
        self,
        task: ScanTask[R],
        stage: str,
        on_result: Callable[[R], object] = lambda result: None,
        largest: int | None = None,
    ) -> Scan:
        """Share the shards out among calls of `task(reader, shards)`, and shuffle their blocks.

        With `largest`, each call gets consecutive shards of about that many bytes at most, and
        `on_result` gets what they return in reading order.
        """
        scan = Scan([ReadReport() for _ in self.corpus.sources])
        reading = partial(_with_reader, task, self.pipeline)
        with self.progress.stage(stage, self.size, "B") as advance:
            outputs = self.executor.deal(reading, self.shards, self.size, advance, largest)
            for (result, reports), blocks in outputs:
                on_result(result)
                scan.shuffle.add(blocks)
                for source, report in reports.items():
                    scan.reports[source] += report
        return scan

    def warn_of_faults(self, reports: list[ReadReport]) -> None:
        for source, report in zip(self.corpus.sources, reports, strict=True):
            check_groups(len(report.bytes), source.group_by)
            for warning in report.warnings():
                self.progress.warn(warning)

    def mixture(self, reports: list[ReadReport]) -> Mixture:
        """Warn of the faults that a scan met, and weigh the text that it found."""
        self.warn_of_faults(reports)
        return mix(self.corpus.sources, self.config.balance, reports, self.progress)

    def survey(self) -> Mixture:
        """Find the mixture by reading all the text, without splitting any of it."""
        return self.mixture(self.scan(_only_read, "Reading").reports)

    def describe(self, reports: list[ReadReport], mixture: Mixture) -> dict[str, Any]:
        """What was read, and where, for run.json."""
        inputs = zip(self.corpus.describe(), reports, strict=True)
        return {
            "executor": self.executor.name,
            "workers": self.executor.workers,
            "inputs": [
                listing | report.summary() | {"duplicates": self.duplicates[source]}
                for source, (listing, report) in enumerate(inputs)
            ],
            "groups": mixture.describe(),
        }


def _with_reader(
    task: ScanTask[R], pipeline: Pipeline, shards: Iterable[Any]
) -> Yields[Any, tuple[R, dict[int, ReadReport]]]:
    reader = ShardReader(pipeline)
    return (yield from task(reader, shards)), reader.reports


def _only_read(reader: ShardReader, shards: Iterable[Shard]) -> Yields[Any, None]:
    for shard in shards:
        deque(reader.read(shard), maxlen=0)
    yield from ()
