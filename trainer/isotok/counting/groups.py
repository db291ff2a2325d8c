"""The tables that parity needs: each group's words, and those of its parallel text."""

from isotok import corpus
from isotok.config import Config
from isotok.counting.counts import Counts
from isotok.counting.dataflow import count
from isotok.errors import suggest
from isotok.models import Groups
from isotok.progress import Progress
from isotok.words import WordTable

_WHOLE = {"balance": None, "holdout": None, "deduplicate": False, "min_word_count": 1}


def plan_parallel_text(config: Config, progress: Progress) -> corpus.Corpus | None:
    if not config.parity or not config.parity.text:
        return None
    return corpus.plan(config.parity.text, [config.output, config.run.work_dir], False, progress)


def parity_groups(counts: Counts, text: corpus.Corpus | None) -> Groups | None:
    """None unless the config asks for parity."""
    if not (parity := counts.config.parity):
        return None
    groups, error = counts.tables_by_group(), counts.config.error
    if len(groups) < 2:
        message = "parity needs two groups or more. Give several sources, or set group_by on one."
        raise error(("parity",), message)
    for name in sorted((parity.ratios or {}).keys() - groups.keys()):
        message = f"The corpus has no group {name!r}. {suggest(name, groups)}"
        raise error(("parity", "ratios", name), message)
    parallel = None if text is None else _count_whole(text, counts)
    if parallel is not None and (lacking := sorted(groups.keys() - parallel.keys())):
        raise error(
            ("parity", "text"),
            f"The group {lacking[0]!r} has no parallel text, which has only "
            f"{', '.join(list(parallel)[:20])}. Give both the same `name` or `group_by` values.",
        )
    return Groups(groups, parallel)


def _count_whole(text: corpus.Corpus, like: Counts) -> dict[str, WordTable]:
    config = like.config.model_copy(update=_WHOLE)
    return count(text, like.pipeline, config, like.executor, like.progress).tables_by_group()
