"""The text that tokenizers are tried on, and one pass over it on an executor."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self, TypeVar

from isotok import corpus
from isotok.config import Config, load
from isotok.config.field_types import MAX_VOCAB_SIZE
from isotok.corpus import Batch, ReadReport, Shard
from isotok.counting.dataflow import shard_size
from isotok.dataset.selection import Selection
from isotok.engine import Executor, open_executor
from isotok.engine.executor import Production
from isotok.errors import ConfigError, InputError
from isotok.progress import Progress
from isotok.stopping import interruptible
from isotok.text import Pipeline


class Summable(Protocol):
    def add(self, later: Self, /) -> None: ...


R = TypeVar("R", bound=Summable)

Stream = Iterable[tuple[str, Batch]]
"""Batches with the names of their groups. The parts of one document follow each other."""

_LARGEST_TASK = 2**26
_WEIGHTS = {"weight", "share", "balance"}


class NoText(InputError):
    """There is nothing to measure."""


@dataclass(frozen=True)
class Data:
    shards: Iterable[Shard]
    size: int | None
    labels: tuple[str, ...]
    """Of the sources."""
    executor: Executor
    per_file: bool = False

    def sum(
        self, work: Callable[[Stream], R], pipeline: Pipeline, stage: str, progress: Progress
    ) -> tuple[R, ReadReport]:
        """Add up what `work` makes of each shard, in reading order."""
        name_of = partial(_name_of, self.labels, self.per_file, os.path.join(os.getcwd(), ""))
        task = partial(_sum_shards, work, pipeline, name_of)
        stretches = self.executor.batches(self.shards, self.size, _LARGEST_TASK)
        total, report = work(()), ReadReport()
        with progress.stage(stage, self.size, "B") as advance:
            for (part, read), _ in self.executor.produce(task, stretches, advance):
                total.add(part)
                report += read
        if not report.bytes.total():
            raise NoText(
                f"The data ({', '.join(self.labels[:3])}) holds no text. "
                "Check its paths, `field`, and any options that select."
            )
        return total, report


def data_config(data: Any, run: Mapping[str, Any] | None) -> Config:
    """`data` and `run` are checked as `corpus` and `run` are for training."""
    return load(corpus=data, vocab_size=MAX_VOCAB_SIZE, run=run or {})


@contextmanager
def open_data(
    config: Config, pipeline: Pipeline, is_native: bool, progress: Progress
) -> Iterator[Data]:
    """The documents that the config selects. With `holdout`, those that it holds out."""
    for source in config.corpus:
        for key in sorted(_WEIGHTS & source.model_dump(exclude_defaults=True).keys()):
            raise ConfigError(
                f"{source.label}: `{key}` is for training, and here each document counts once. "
                "Use `sample` or `max_bytes` to change a source's part."
            )
    documents = corpus.plan(config.corpus, [config.output, config.run.work_dir], False, progress)
    with open_executor(config.run, documents.size, is_native, progress) as executor:
        size = shard_size(documents, config, executor)
        selection = Selection(documents, pipeline, config, executor, progress, size)
        shards: Iterable[Shard] = selection.shards
        if config.holdout:
            for _ in shards:
                pass
            shards = selection.held_out
        yield Data(shards, documents.size, labels_of(config), executor)


def labels_of(config: Config) -> tuple[str, ...]:
    return tuple(source.label for source in config.corpus)


def _sum_shards(
    work: Callable[[Stream], R],
    pipeline: Pipeline,
    name_of: Callable[[Shard], str],
    shards: list[Shard],
) -> Production[tuple[R, ReadReport]]:
    def stream(shard: Shard) -> Stream:
        for part in _file_by_file(shard):
            label = name_of(part)
            for batch in interruptible(corpus.read(part, pipeline, report)):
                if batch.split:
                    raise InputError(f"{label} holds counted words. Give the text itself.")
                yield batch.group or label, batch

    total, report = work(()), ReadReport()
    for shard in shards:
        total.add(work(stream(shard)))
        yield shard.size
    return total, report


def _name_of(labels: tuple[str, ...], per_file: bool, working_folder: str, shard: Shard) -> str:
    name = shard.ranges[0].file.path if per_file and shard.ranges else labels[shard.source]
    return name.removeprefix(working_folder)


def _file_by_file(shard: Shard) -> list[Shard]:
    """Read together, small files may come between the parts of a large one."""
    # The marks of duplicates run through a whole shard, but their documents are never cut.
    if len(shard.ranges) < 2 or (shard.filter and shard.filter.duplicates is not None):
        return [shard]
    return [replace(shard, ranges=(piece,)) for piece in shard.ranges]
