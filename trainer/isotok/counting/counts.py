"""The summed words, and the tables and files that are made of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from isotok.corpus import Corpus, ReadReport
from isotok.counting.census import Census, MemoryNeeded
from isotok.counting.tasks import finish_partition
from isotok.dataset.mixture import Mixture
from isotok.dataset.selection import Selection
from isotok.engine import Executor, machine
from isotok.engine.blocks import Extent, Key, Parcel
from isotok.errors import ConfigError, InputError, IsotokError
from isotok.progress import Progress
from isotok.words import WordTable

if TYPE_CHECKING:
    from isotok.config import Config
    from isotok.text import Pipeline


@contextmanager
def overflow_errors() -> Iterator[None]:
    try:
        yield
    except OverflowError as error:
        raise InputError(
            f"The counts are too large ({error}). Lower the weights, or the numbers in the "
            "corpus's tables of counts."
        ) from None


@dataclass(frozen=True, eq=False)
class Counts:
    """Usable while its executor is open."""

    corpus: Corpus
    pipeline: Pipeline
    config: Config
    executor: Executor
    progress: Progress
    reports: list[ReadReport]
    """One for each source."""
    sums: list[Parcel]
    """Unweighted, by source and group. No word is in two of them."""
    selection: Selection
    """Its `held_out` shards are the documents to evaluate on."""
    mixture: Mixture

    def table(self, memory_needed: MemoryNeeded) -> WordTable:
        """Weighted, filtered and in canonical order. Refuses one too large to learn from."""
        with overflow_errors(), self.progress.stage("Sorting"):
            self._check_fit(memory_needed)
            table = self._gather(self.mixture.factors)
        if not len(table):
            raise self.config.error(
                ("min_word_count",),
                f"No word is left with min_word_count {self.config.min_word_count}. Lower it, or "
                "give more text or more weight.",
            )
        return table

    def tables_by_group(self) -> dict[str, WordTable]:
        """The same for each group apart. A source that has no groups is one, under its name."""
        groups: dict[str, dict[Key, int]] = {}
        for key, part in self.mixture.parts.items():
            if part.factor:
                groups.setdefault(part.name, {})[key] = part.factor
        with overflow_errors():
            return {name: self._gather(groups[name]) for name in sorted(groups)}

    def record(self) -> dict[str, Any]:
        """For run.json."""
        inputs = zip(self.corpus.describe(), self.reports, strict=True)
        return {
            "executor": self.executor.name,
            "workers": self.executor.workers,
            "inputs": [
                listing | report.summary() | {"duplicates": self.selection.duplicates[source]}
                for source, (listing, report) in enumerate(inputs)
            ],
            "groups": self.mixture.describe(),
        }

    def write(self, path: str) -> None:
        """Write the counts file: unweighted and unfiltered."""
        from isotok.counting import saving

        with overflow_errors():
            saving.write(self, path)

    def _gather(self, factors: Mapping[Key, int]) -> WordTable:
        least = (
            self.config.min_word_count * self.mixture.unit if self.config.min_word_count > 1 else 1
        )
        task = partial(finish_partition, factors, least)
        return WordTable.merge(list(self.executor.map(task, self.sums)), self.mixture.unit)

    def _check_fit(self, memory_needed: MemoryNeeded) -> None:
        def needed(words: int, word_bytes: int) -> float:
            # While the table is gathered, it is held twice.
            return max(memory_needed(words, word_bytes), 2 * Extent(words, word_bytes).nbytes)

        memory = machine.usable_memory(self.config.run.memory)
        at_most = sum((parcel.extent for parcel in self.sums), Extent())
        if needed(at_most.words, at_most.word_bytes) <= memory:
            return
        census = Census(self.sums, self.mixture.factors, self.mixture.unit, self.executor)
        kept = census.kept_by(self.config.min_word_count)
        if (wanted := needed(kept.words, kept.word_bytes)) <= memory:
            return
        least = census.least_that_fits(needed, memory)
        if least and math.isinf(wanted):
            raise ConfigError(
                f"The {kept.words:,} distinct words come to more than the 4 GB that this model "
                f"takes. Set min_word_count: {least}. {self._save()}"
            )
        remedy = f"Set min_word_count: {least}, or give" if least else "Give"
        raise ConfigError(
            f"Learning from {kept.words:,} distinct words needs about {wanted / 1e6:,.1f} MB, and "
            f"{memory / 1e6:,.1f} MB are free for it. {remedy} it more memory (run.memory). "
            + self._save()
        )

    def _save(self) -> str:
        """Keep the work of a run that must stop, and say where it is."""
        import tempfile

        from isotok import storage

        if self.config.run.work_dir and self.corpus.size is not None:
            return f"The counts are saved in {self.config.run.work_dir}, where a rerun finds them."
        folder = self.config.output or tempfile.mkdtemp(prefix="isotok-")
        path = storage.join(folder, f"saved-counts-{self.pipeline.fingerprint[-8:]}.parquet")
        try:
            self.write(path)
        except IsotokError as error:
            return f"The counts could not be saved. {error}"
        return f"The counts are saved as {path}: give that as the corpus.{_to_change(self.config)}"


def _to_change(config: Config) -> str:
    """What else a config needs to train the same from its counts file."""
    advice = ""
    if applied := [f"`{key}`" for key in ("deduplicate", "holdout") if getattr(config, key)]:
        advice += f" Remove {' and '.join(applied)}, which the counts already reflect."
    if any(source.weight != 1 or source.share or source.balance for source in config.corpus):
        advice += (
            " The file holds no weights: in place of every `weight`, `share` and `balance`, give "
            "it a `weight` for each group, as `isotok check` shows them for this config. Or, to "
            "keep the config as it is, set run.work_dir and count again."
        )
    return advice
