"""The tables that parity needs: each group's words, and those of its parallel text."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from isotok.common import machine
from isotok.common.formatting import visible
from isotok.config import Config, resolve
from isotok.config.sections import Parity
from isotok.corpus import Corpus
from isotok.counting.counts import Counts
from isotok.counting.dataflow import count
from isotok.dataset import DataConfig, Dataset, Mixture, select
from isotok.errors import suggest
from isotok.models import Groups
from isotok.models.tables import Table
from isotok.progress import Progress
from isotok.word_table.planning import group_tables
from isotok.word_table.table_shards import Sharding

_MERGER_BYTES_PER_TOKEN = 100  # Each group has a merger of this size, even if it has few words.


def plan_parallel_text(config: Config, progress: Progress) -> Corpus | None:
    """List the files of `parity.text`, if the config has that key."""
    if not config.parity or not config.parity.text:
        return None
    outputs = DataConfig.of(config).outputs
    return DataConfig(config.parity.text, config.run, outputs=outputs).plan(progress)


def check_parity(config: Config, mixture: Mixture, parallel: Collection[str] | None = None) -> None:
    """Refuse a `parity` that does not fit the groups that the corpus turned out to have.

    `parallel` names the groups of the parallel text, once it has been read.
    """
    if not config.parity:
        return
    known = _names(mixture)
    if len(known) < 2:
        message = "parity needs two groups or more. Give several sources, or set group_by on one."
        raise config.error(("parity",), message)
    for key, named in (("ratios", config.parity.ratios), ("groups", config.parity.groups)):
        for name in sorted({*(named or ())}.difference(known)):
            message = f"The corpus has no group {name!r}. {suggest(name, known)}"
            raise config.error(("parity", key, name), message)
    names = _taking_turns(config.parity, known, parallel)
    if parallel is not None:
        # Unless `groups` names them, groups may lack parallel text as long as two are left.
        wanted = known if len(names) < 2 and config.parity.groups is None else names
        for name in sorted({*wanted}.difference(parallel)):
            raise config.error(
                ("parity", "text"),
                f"The group {name!r} has no parallel text, which has only "
                f"{', '.join(list(parallel)[:20])}. Give both the same `name` or `group_by` "
                "values.",
            )
    if len(names) < 2:
        raise config.error(("parity", "groups"), "parity needs two groups or more. List more.")
    if (share := config.parity.max_share) and share * len(names) < 1:
        raise config.error(
            ("parity", "max_share"),
            f"{len(names):,} groups cannot each take {share} of the merges or less. Raise it "
            f"above 1/{len(names)}, say to {min(3 / len(names), 0.75):.2g}.",
        )
    if config.parity.text and config.parity.groups is None and parallel is None:
        return  # Which groups take turns is not known yet.
    text = sum(group.size for group in mixture.parts.values())
    per_merger = _MERGER_BYTES_PER_TOKEN * min(max(resolve(config).sizes), text)
    per_group = per_merger * (2 if config.parity.text else 1)
    # The last quarter is for the words. Their memory is checked when they are gathered.
    memory = machine.usable_memory(config.run.memory) * 3 // 4
    if len(names) * per_group > memory:
        raise config.error(
            ("parity",),
            f"parity in {len(names):,} groups needs about {len(names) * per_group / 1e6:,.1f} MB, "
            f"and {memory / 1e6:,.1f} MB are free for it. Give it more memory (run.memory), or "
            "use fewer groups.",
        )


def parity_groups(
    config: Config,
    counts: Counts,
    dataset: Dataset,
    text: Corpus | None,
    sharding: Sharding | None = None,
) -> Groups | None:
    """The word tables of the groups and of their parallel text. None without `parity`."""
    if not config.parity:
        return None
    known, parallel = _names(counts.mixture), parallel_tables(config, dataset, text, sharding)
    check_parity(config, counts.mixture, parallel)
    names = _taking_turns(config.parity, known, parallel)
    if others := sorted({*known}.difference(names)):
        listed = ", ".join(map(visible, others[:20])) + (" and more" if others[20:] else "")
        dataset.progress.note(f"Groups that take no turns in parity: {listed}")
    groups = group_tables(counts, dataset, config, sharding, set(names))
    return replace(groups, parallel=parallel, has_others=bool(others))


def parallel_tables(
    config: Config, dataset: Dataset, text: Corpus | None, sharding: Sharding | None = None
) -> Mapping[str, Table] | None:
    """The word table of each group of the parallel text. None if there is no such text."""
    if text is None:
        return None
    # The parallel text is counted whole, with no holdout, de-duplication or dropped words.
    whole = DataConfig(text.sources, config.run)
    selected = select(whole, text, dataset.pipeline, dataset.executor, dataset.progress)
    return group_tables(count(selected), selected, sharding=sharding).tables


def _names(mixture: Mixture) -> list[str]:
    return sorted({group.name for group in mixture.parts.values() if group.factor})


def _taking_turns(parity: Parity, known: list[str], parallel: Collection[str] | None) -> list[str]:
    chosen = parallel if parity.groups is None else parity.groups
    return [name for name in known if chosen is None or name in chosen]
