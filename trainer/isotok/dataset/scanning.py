"""`Dataset`: the selected documents, and how a task is run over them."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

from isotok import corpus
from isotok.common.frozen import frozen
from isotok.common.stopping import interruptible
from isotok.corpus import Batch, Corpus, ReadReport, Shard
from isotok.corpus.reading import check_groups
from isotok.dataset.checks import check_selection
from isotok.dataset.config import DataConfig
from isotok.dataset.excerpts import Excerpt, HeldOut, ShardStream, SourceSamples
from isotok.dataset.mixture import Mixture, mix
from isotok.engine import Executor, Shuffle, Yields
from isotok.engine.executor import Sized
from isotok.progress import Progress, warn
from isotok.text import ReadingPipeline

R = TypeVar("R")
S = TypeVar("S", bound=Sized)

_RECORDED = (
    "source", "revision", "file_count", "stored_bytes", "skipped_file_count", "documents", "bytes",
    "skipped", "replaced", "duplicates",
)  # fmt: skip
"""All that run.json says of a source."""


class ShardReader:
    """Reads the shards of one task, and keeps a report for each source."""

    def __init__(self, pipeline: ReadingPipeline) -> None:
        self.pipeline = pipeline
        self.reports: dict[int, ReadReport] = defaultdict(ReadReport)

    def read(self, shard: Shard) -> Iterator[Batch]:
        return interruptible(corpus.read(shard, self.pipeline, self.reports[shard.source]))


ScanTask = Callable[[ShardReader, Iterable[S]], Yields[Any, R]]


@dataclass
class Scan:
    """What the tasks of one pass read and yielded."""

    reports: list[ReadReport]
    """What was read from each source."""
    shuffle: Shuffle = field(default_factory=Shuffle)


@frozen
class Dataset:
    """The documents that a config selects, as shards with filters. `select` makes it.

    A dataset can be scanned any number of times while its executor is open. The exception is a
    corpus with a Python object among its sources, which is streamed: see `rereadable`.
    """

    config: DataConfig
    corpus: Corpus
    pipeline: ReadingPipeline
    """The pipeline decides where a long document may be cut, and which counts files are valid."""
    executor: Executor
    progress: Progress
    shards: tuple[Shard, ...] | ShardStream
    size: int | None
    """The stored bytes of the shards, or None if some data is in memory."""
    duplicates: Mapping[int, int] = field(default_factory=Counter)
    """How many documents of each source were dropped as copies."""
    is_excerpt: bool = False
    """Whether this is the holdout or a sample, in which a source or a group may be missing."""

    def rereadable(self) -> Self:
        """The same dataset, with any stream read into memory so that it can be scanned again."""
        return replace(self, shards=tuple(self.shards))

    def held_out(self) -> Self:
        """The documents that `holdout` sets aside, or all documents if it is not set."""
        if not self.config.holdout:
            return self
        return self._excerpt(HeldOut(self.pipeline))[0]

    def sample(self) -> tuple[Self, bool]:
        """Some tens of megabytes of each source, and whether that is the whole dataset."""
        return self._excerpt(SourceSamples())

    def _excerpt(self, excerpt: Excerpt) -> tuple[Self, bool]:
        if isinstance(self.shards, ShardStream):
            shards, total = self.shards.finish(type(excerpt))
        else:
            for shard in self.shards:
                excerpt.add(shard)
            shards, total = excerpt.shards(), len(self.shards)
        size = sum(shard.size for shard in shards)
        return replace(self, shards=tuple(shards), size=size, is_excerpt=True), len(shards) == total

    def scan(
        self,
        task: ScanTask[Shard, R],
        stage: str,
        on_result: Callable[[R], object] = lambda result: None,
        largest: int | None = None,
    ) -> Scan:
        """Share the shards out among calls of `task(reader, shards)`, and shuffle their blocks.

        `on_result` gets what each call returns. With `largest`, each call gets consecutive shards
        of about that many bytes at most, and the results come in reading order.
        """
        return self.scan_items(self.shards, self.size, task, stage, on_result, largest)

    def scan_items(
        self,
        items: Iterable[S],
        size: int | None,
        task: ScanTask[S, R],
        stage: str,
        on_result: Callable[[R], object] = lambda result: None,
        largest: int | None = None,
    ) -> Scan:
        """Like `scan`, over items that the caller has made from the shards.

        `size` is the bytes of all the items, or None if they are streamed.
        """
        scan = Scan([ReadReport() for _ in self.corpus.sources])
        reading = partial(_with_reader, task, self.pipeline)
        with self.progress.stage(stage, size, "B") as advance:
            outputs = self.executor.deal(reading, items, size, advance, largest)
            for (result, reports), blocks in outputs:
                on_result(result)
                scan.shuffle.add(blocks)
                for source, report in reports.items():
                    scan.reports[source] += report
        return scan

    def warn_of_faults(self, reports: list[ReadReport]) -> None:
        for source, report in zip(self.corpus.sources, reports, strict=True):
            check_groups(len(report.bytes), source.group_by)
            for placed, unplaced in report.warnings():
                warn(placed, recorded=unplaced)

    def check(self, reports: list[ReadReport]) -> None:
        """Warn of the faults that a scan met, and refuse a selection that misses its aim."""
        self.warn_of_faults(reports)
        if not self.is_excerpt:
            check_selection(self.corpus, self.config.holdout, reports, self.duplicates)

    def mixture(self, reports: list[ReadReport]) -> Mixture:
        """Check what a scan found, and weigh its text."""
        self.check(reports)
        return mix(self.corpus.sources, self.config.balance, reports)

    def survey(self) -> Mixture:
        """Find the mixture by reading all the text, without splitting any of it."""
        return self.mixture(self.scan(_only_read, "Reading").reports)

    def describe(self, reports: list[ReadReport], mixture: Mixture) -> dict[str, Any]:
        """What was read, for run.json. That may be published, so no file is named."""
        inputs = zip(self.corpus.describe(), reports, strict=True)
        rows = (
            listing | report.summary() | {"duplicates": self.duplicates[source]}
            for source, (listing, report) in enumerate(inputs)
        )
        return {
            "executor": self.executor.name,
            "workers": self.executor.workers,
            "inputs": [{key: row[key] for key in _RECORDED if key in row} for row in rows],
            "groups": mixture.describe(),
        }


def _with_reader(
    task: ScanTask[S, R], pipeline: ReadingPipeline, items: Iterable[S]
) -> Yields[Any, tuple[R, dict[int, ReadReport]]]:
    reader = ShardReader(pipeline)
    return (yield from task(reader, items)), reader.reports


def _only_read(reader: ShardReader, shards: Iterable[Shard]) -> Yields[Any, None]:
    for shard in shards:
        deque(reader.read(shard), maxlen=0)
    yield from ()
