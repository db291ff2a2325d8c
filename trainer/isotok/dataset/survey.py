"""The mixture that a run would have, found by reading the corpus but splitting none of it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from isotok.corpus import Corpus, ReadReport, Shard, read
from isotok.counting.dataflow import shard_size, sum_reports
from isotok.counting.tasks import Reports
from isotok.dataset.mixture import Mixture, check_shares, mix
from isotok.dataset.selection import Selection
from isotok.engine import Executor
from isotok.engine.executor import Production
from isotok.progress import Progress
from isotok.stopping import interruptible

if TYPE_CHECKING:
    from isotok.config import Config
    from isotok.text import Pipeline


def survey(
    corpus: Corpus, pipeline: Pipeline, config: Config, executor: Executor, progress: Progress
) -> Mixture:
    check_shares(corpus.sources)
    size = shard_size(corpus, config, executor)
    shards = Selection(corpus, pipeline, config, executor, progress, size).shards
    with progress.stage("Reading", corpus.size, "B") as advance:
        produced = list(executor.deal(partial(_measure, pipeline), shards, corpus.size, advance))
    reports = sum_reports(produced, corpus, progress)
    return mix(corpus.sources, config.balance, reports, progress)


def _measure(pipeline: Pipeline, shards: Iterable[Shard]) -> Production[Reports]:
    reports: Reports = defaultdict(ReadReport)
    for shard in shards:
        deque(interruptible(read(shard, pipeline, reports[shard.source])), maxlen=0)
        yield shard.size
    return reports
