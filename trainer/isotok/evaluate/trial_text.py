"""The weighted text that `eval`, `prune` and `holdout` try tokenizers on."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self, TypeVar

from isotok.corpus import Batch, Shard
from isotok.dataset import Dataset, Mixture
from isotok.dataset.mixture import GroupId
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.errors import InputError
from isotok.text import ReadingPipeline

_LARGEST_TASK = 2**26


Stream = Iterable[tuple[str, int, Batch]]
"""The batches of one shard, each with its row in the report and its weight times `TrialText.unit`.

The row is the batch's group, or else its source or file. The parts of a cut document are in order.
"""


class Summable(Protocol):
    def add(self, later: Self, /) -> None: ...


R = TypeVar("R", bound=Summable)


class NoText(InputError):
    """There is nothing to measure."""


class TrialText:
    def __init__(self, dataset: Dataset, weighted: bool = True, per_file: bool = False) -> None:
        """Weights can depend on the size of every group, so weighted text is read once here."""
        self.unit = 1
        self._factors: Mapping[GroupId, int] | None = None
        self._has_warned = not weighted
        if weighted and dataset.config.has_weights:
            dataset = dataset.rereadable()
            mixture = dataset.survey()
            self.unit, self._factors, self._has_warned = mixture.unit, mixture.factors, True
        self._dataset = dataset
        self._labels = [source.label for source in dataset.config.sources]
        self._row_of = partial(_row_of, self._labels, per_file, os.path.join(os.getcwd(), ""))

    def weigh_as(self, mixture: Mixture) -> None:
        """Use the weights of another text's mixture. A group that the mixture lacks weighs 0."""
        self.unit, self._factors = mixture.unit, Counter(mixture.factors)

    def sum(self, work: Callable[[Stream], R], pipeline: ReadingPipeline, stage: str) -> R:
        """Add up what `work` makes of each shard, in reading order."""
        total = work(())
        self.each(work, pipeline, stage, total.add)
        return total

    def each(
        self,
        work: Callable[[Stream], R],
        pipeline: ReadingPipeline,
        stage: str,
        take: Callable[[R], None],
    ) -> None:
        """Run `work` on each shard, and pass each task's sum to `take`, in reading order."""
        task = partial(_sum_shards, work, self._row_of, self._factors)
        scan = replace(self._dataset, pipeline=pipeline).scan(task, stage, take, _LARGEST_TASK)
        if not any(report.bytes.total() for report in scan.reports):
            raise NoText(
                f"The data ({', '.join(self._labels[:3])}) holds no text. "
                "Check its paths, `field`, and any options that select."
            )
        if not self._has_warned:
            self._dataset.check(scan.reports)
            self._has_warned = True


def _sum_shards(
    work: Callable[[Stream], R],
    row_of: Callable[[Shard], str],
    factors: Mapping[GroupId, int] | None,
    reader: ShardReader,
    shards: Iterable[Shard],
) -> Yields[Any, R]:
    def stream(shard: Shard) -> Stream:
        for part in shard.file_by_file():
            for batch in reader.read(part):
                factor = 1 if factors is None else factors[shard.source, batch.group]
                yield batch.group or row_of(part), factor, batch

    yield from ()
    total = work(())
    for shard in shards:
        total.add(work(stream(shard)))
    return total


def _row_of(labels: list[str], per_file: bool, working_folder: str, shard: Shard) -> str:
    name = shard.ranges[0].file.path if per_file and shard.ranges else labels[shard.source]
    return name.removeprefix(working_folder)
