"""Which documents are counted: de-duplicate, hold out, sample, then `max_bytes`.

Each choice goes by a document's content, and ends up as a filter on its shard.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from isotok.corpus import Corpus, ReadReport, Shard, read
from isotok.corpus.document_filter import KEYS, Filter
from isotok.corpus.shards import HeldDocuments
from isotok.engine import Executor
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.config import Config
    from isotok.config.sources import Source
    from isotok.text import Pipeline


class Selection:
    def __init__(
        self,
        corpus: Corpus,
        pipeline: Pipeline,
        config: Config,
        executor: Executor,
        progress: Progress,
        shard_size: int,
    ) -> None:
        """`deduplicate` and `max_bytes` read the corpus here, and so keep any that is in memory."""
        self.held_out: list[Shard] = []
        """The documents that `holdout` sets aside. Complete once `shards` has been gone through."""
        self.duplicates: Counter[int] = Counter()
        """How many documents were dropped as copies, by source."""
        self._pipeline = pipeline
        filters = [_filter_of(source, config) for source in corpus.sources]
        shards: Iterable[Shard] = (
            replace(shard, filter=filters[shard.source]) for shard in corpus.shards(shard_size)
        )
        caps = {n: source.max_bytes for n, source in enumerate(corpus.sources) if source.max_bytes}
        if config.deduplicate or caps:
            from isotok.dataset import choosing

            shards = choosing.narrow(
                list(shards), caps, pipeline, executor, progress, config.run.work_dir
            )
            for shard in shards:
                if shard.filter:
                    self.duplicates[shard.source] += shard.filter.duplicate_count
        self.shards = self._setting_aside(shards) if config.holdout else iter(shards)
        """The documents to train on. Data in memory is drawn as these are taken."""

    def _setting_aside(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        for shard in shards:
            assert shard.filter is not None
            rest = replace(shard, filter=replace(shard.filter, held_out=True, sample=KEYS))
            if rest.held is not None:
                # A stream cannot be read again, and only this much of it need be kept.
                batches = list(read(rest, self._pipeline, ReadReport()))
                size = sum(batch.nbytes for batch in batches)
                rest = replace(
                    rest, size=size, held=HeldDocuments(batches, ReadReport()), filter=None
                )
            self.held_out.append(rest)
            yield shard


def _filter_of(source: Source, config: Config) -> Filter | None:
    chosen = Filter(
        duplicates=b"" if config.deduplicate else None,
        holdout=_key_at(config.holdout or 0),
        sample=_key_at(source.sample or 1),
    )
    return chosen if chosen != Filter() or source.max_bytes else None


def _key_at(fraction: Decimal | int) -> int:
    return int(Fraction(fraction) * KEYS)
