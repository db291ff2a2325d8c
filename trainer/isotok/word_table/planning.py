"""Chooses which words a table keeps, under `min_word_count` and `max_distinct_words`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial

from isotok.common import machine
from isotok.common.frozen import frozen
from isotok.common.word_table import WordTable, fingerprint_of
from isotok.config import Config
from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset import Dataset, Mixture
from isotok.dataset.mixture import GroupId
from isotok.engine import BlockRef, Executor
from isotok.models.options import Groups, Seen
from isotok.models.tables import Table
from isotok.progress import warn
from isotok.word_table.histogram import Histogram, histograms_of
from isotok.word_table.table_shards import Sharding
from isotok.word_table.weighing import Weighing

_NOTICEABLE_PERCENT = 5
_GROUPS_LISTED = 5
_BYTES_WORTH_EVICTING = 2**22


@frozen
class TablePlan:
    """How to make a word table: apply `weighing` to each block of `sums`, and merge the parts."""

    sums: list[BlockRef[WordBlock]]
    weighing: Weighing
    size: TableSize
    """Exact if there is a histogram, and otherwise an upper bound."""
    histogram: Histogram | None = None
    fingerprint: str | None = None
    """The table's fingerprint, if no word is dropped. It then follows from the counts' hashes."""

    @property
    def characters(self) -> Mapping[str, Seen] | None:
        """The characters of the table before sampling. None if unsampled, or on the byte level."""
        return self.histogram.characters or None if self.histogram else None

    def gather(self, executor: Executor, canonical: bool = True) -> WordTable:
        """Make the table in this process: in canonical order, or else only grouped by count."""
        join = WordTable.merge if canonical else WordTable.grouped
        threads = machine.threads(executor.workers)
        return join(self.parts(executor, canonical), self.weighing.unit, threads)

    @overflow_errors()
    def parts(self, executor: Executor, sorts: bool = False) -> list[WordTable]:
        """Make the table's parts in this process, one for each block of sums."""
        # The sums are kept in case learning fails, but a large table is not worth holding twice.
        evicts = self.size.nbytes > _BYTES_WORTH_EVICTING
        parts = list(executor.map(partial(_weigh, self.weighing, sorts, evicts), self.sums))
        machine.release_freed_memory()
        return parts


@overflow_errors()
def plan_table(counts: Counts, dataset: Dataset, config: Config, byte_level: bool) -> TablePlan:
    """Plan the table of the whole corpus. This reads the sums only if words must be dropped."""
    most, mixture, progress = config.max_distinct_words, counts.mixture, dataset.progress
    weighing = _weighing(mixture, config)
    if config.min_word_count == 1 and (most is None or counts.size.words <= most):
        hashes = sum(counts.sums_of_hashes[key] * n for key, n in weighing.factors.items())
        fingerprint = fingerprint_of(mixture.unit, hashes)
        return TablePlan(counts.sums, weighing, counts.size, fingerprint=fingerprint)

    with progress.stage("Sampling", len(counts.sums), "blocks") as advance:
        characters = most is not None and not byte_level
        (histogram,) = histograms_of(counts.sums, [weighing], dataset.executor, characters, advance)
    if not config.parity:
        _warn_of_dropped_text([histogram], mixture, config)
    threshold = histogram.threshold_for(most) if most else 1
    size = histogram.size_at(threshold)
    if threshold > 1:
        progress.note(
            f"Learning from {size.words:,} of {histogram.size_at(1).words:,} distinct words: those "
            f"counted fewer than {threshold / mixture.unit:,.10g} times are sampled."
        )
    return TablePlan(counts.sums, replace(weighing, threshold=threshold), size, histogram)


@overflow_errors()
def group_tables(
    counts: Counts,
    dataset: Dataset,
    config: Config | None = None,
    sharding: Sharding | None = None,
    only: Container[str] | None = None,
) -> Groups:
    """A word table for each group, or for those in `only`.

    A source without `group_by` counts as one group. Words are dropped only if a config is given.
    The groups share `max_distinct_words`, each with a threshold of its own. One threshold for all
    would leave little of the small groups, which are the ones that parity is for.
    """
    mixture, executor = counts.mixture, dataset.executor
    factors: dict[str, dict[GroupId, int]] = {}
    for key, group in mixture.parts.items():
        if group.factor and (only is None or group.name in only):
            factors.setdefault(group.name, {})[key] = group.factor
    names, least = sorted(factors), config.min_word_count if config else 1
    weighings = [Weighing(factors[name], mixture.unit, least) for name in names]
    if config and (least > 1 or config.max_distinct_words):
        histograms = histograms_of(counts.sums, weighings, executor)
        _warn_of_dropped_text(histograms, mixture, config)
        if most := config.max_distinct_words:
            share = _equal_share([histogram.size_at(1).words for histogram in histograms], most)
            weighings = [
                replace(weighing, threshold=histogram.threshold_for(share))
                for weighing, histogram in zip(weighings, histograms, strict=True)
            ]
    tables: Sequence[Table]
    if sharding:
        tables = sharding.tables(counts.sums, weighings)
    else:
        by_group = zip(*executor.map(partial(_weigh_each, weighings), counts.sums), strict=True)
        tables = [WordTable.grouped(parts, mixture.unit) for parts in by_group]
    thresholds = {name: weighing.threshold for name, weighing in zip(names, weighings, strict=True)}
    return Groups(dict(zip(names, tables, strict=True)), thresholds=thresholds)


def _weighing(mixture: Mixture, config: Config) -> Weighing:
    factors = {key: factor for key, factor in mixture.factors.items() if factor}
    return Weighing(factors, mixture.unit, config.min_word_count)


def _weigh(weighing: Weighing, sorts: bool, evicts: bool, block: BlockRef[WordBlock]) -> WordTable:
    part = weighing.apply(block.load())
    if evicts:
        block.evict()
    return part.canonical() if sorts else part


def _weigh_each(weighings: Sequence[Weighing], block: BlockRef[WordBlock]) -> list[WordTable]:
    sums = block.load()
    return [weighing.apply(sums) for weighing in weighings]


def _equal_share(wanted: Sequence[int], total: int) -> int:
    """The cap on each group's part of `total`. What a small group leaves goes to the others."""
    for served, words in enumerate(sorted(wanted)):
        if words > (share := total // (len(wanted) - served)):
            return share
        total -= words
    return max(wanted)


def _warn_of_dropped_text(
    histograms: Sequence[Histogram], mixture: Mixture, config: Config
) -> None:
    text: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    for histogram in histograms:
        for key, size in histogram.text.items():
            text[mixture.parts[key].name] += size
            dropped[mixture.parts[key].name] += histogram.dropped_text[key]
    harmed = [name for name in text if 100 * dropped[name] > _NOTICEABLE_PERCENT * text[name]]
    harmed.sort(key=lambda name: (-dropped[name] / text[name], name))
    if harmed:
        shares = [f"{dropped[n] / text[n]:.1%} of {n}" for n in harmed[:_GROUPS_LISTED]]
        if len(harmed) > _GROUPS_LISTED:
            shares.append(f"over {_NOTICEABLE_PERCENT}% of others")
        warn(
            f"min_word_count {config.min_word_count} drops much of the text: {', '.join(shares)}. "
            "Such text will take more tokens. To save memory without that bias, set "
            "max_distinct_words in its place."
        )
