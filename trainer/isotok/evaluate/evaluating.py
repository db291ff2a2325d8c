"""Runs an evaluation: encodes the text with each tokenizer, and builds the report."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import attrgetter
from typing import Any

from isotok.config import ConfigLike
from isotok.dataset import DataConfig, open_dataset
from isotok.dataset.vocabulary_memory import reserve_vocabulary
from isotok.errors import ConfigError, suggest
from isotok.evaluate import vocabulary
from isotok.evaluate.costs import model_shape, size_costs
from isotok.evaluate.metrics import TextFigures, shares, text_figures, worst_group
from isotok.evaluate.moments import Count
from isotok.evaluate.options import differing_options
from isotok.evaluate.report import Evaluation, ModelShape, Report
from isotok.evaluate.samples import SAMPLES, sample_ids
from isotok.evaluate.shared_cuts import cutting_for
from isotok.evaluate.tally import GroupTally, Meter, Tally
from isotok.evaluate.thresholds import require_group
from isotok.evaluate.trial_text import TrialText
from isotok.progress import Progress, warn
from isotok.progress.lines import python_progress
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph


def evaluate(
    tokenizers: TokenizerLike | Sequence[TokenizerLike] | Mapping[str, TokenizerLike],
    data: Any = None,
    *,
    parity: str | None = None,
    per_file: bool = False,
    run: Mapping[str, Any] | None = None,
    config: ConfigLike | None = None,
    baseline: str | os.PathLike[str] | None = None,
    width: int | None = None,
    layers: int | None = None,
    quote: bool = False,
) -> Report:
    """Measure one or more tokenizers on some text, and return a `Report`.

    Args:
        tokenizers: A `Tokenizer` or a path to load, a list of them, or a mapping from names to
            them. Without a mapping, the name is the path or the start of the fingerprint.
        data: The text, in any form that `corpus` takes in `isotok.train`. Use text that the
            tokenizers were not trained on. A source with `group_by` gets results for each group.
        parity: The name of a group that the other groups are translations of. Each group's
            `parity` is then its number of tokens over that group's.
        per_file: Whether each file is a group, where a source has no `group_by`.
        run: How to run, as `run` in `isotok.train`. It never changes the results.
        config: A training config that gives the corpus, selection and weights. If it sets
            `holdout`, only the held-out documents are measured, unless `data` is given.
        baseline: The name of one of the tokenizers. Each `change` is relative to its tokens.
        width: The hidden size of a model. With it, each vocabulary size gets a cost in compute.
        layers: The number of layers of that model. By default, `width` over 128.
        quote: Whether the report may hold excerpts of the data, as `samples` and `example_loss`.
            By default it holds none, so that it can be shared.

    Raises:
        ConfigError: An argument is wrong, such as a `baseline` that names no tokenizer.
        InputError: A tokenizer or the data cannot be read, or the data holds no text.

    >>> import isotok
    >>> from isotok.evaluate import evaluate
    >>> small = isotok.train(corpus="data/a.txt", vocab_size=300)
    >>> large = isotok.train(corpus="data/a.txt", vocab_size=600)
    >>> report = evaluate({"small": small, "large": large}, "data/b.txt", baseline="small")
    >>> [(one.name, one.total.change < 0) for one in report.tokenizers]
    [('small', False), ('large', True)]
    """
    text, model = DataConfig.load(config, data, run), model_shape(width, layers)
    if data is not None:  # A config's `holdout` divides only its own corpus.
        text = replace(text, holdout=None)
    found = run_evaluation(
        by_name(tokenizers), text, parity, per_file, python_progress(), baseline, model, quote
    )
    return with_listed_entries(found)


def with_listed_entries(report: Report) -> Report:
    """The report as a Python call returns it, with plain lists in place of the columns."""
    listed = [replace(one, entries=list(one.entries)) for one in report.tokenizers]
    return replace(report, tokenizers=listed)


def by_name(
    tokenizers: TokenizerLike | Sequence[TokenizerLike] | Mapping[str, TokenizerLike],
) -> dict[str, Tokenizer]:
    if isinstance(tokenizers, Tokenizer | str | os.PathLike):
        tokenizers = [tokenizers]
    if not isinstance(tokenizers, Mapping):
        tokenizers = {
            one.fingerprint[:12] if isinstance(one, Tokenizer) else os.fspath(one): one
            for one in tokenizers
        }
    if not tokenizers:
        raise ConfigError("There is no tokenizer to evaluate. Name at least one.")
    return {name: as_tokenizer(one) for name, one in tokenizers.items()}


def run_evaluation(
    tokenizers: Mapping[str, Tokenizer],
    config: DataConfig,
    parity: str | None,
    per_file: bool,
    progress: Progress,
    baseline: str | os.PathLike[str] | None = None,
    model: ModelShape | None = None,
    quote: bool = False,
) -> Report:
    """The work behind `evaluate` and `isotok eval`. `evaluate` explains the arguments."""
    if per_file and (config.deduplicate or config.deduplicate_lines):
        key = "deduplicate" if config.deduplicate else "deduplicate_lines"
        raise ConfigError(f"--per-file cannot go with `{key}`. Give each file as a --data.")
    names = list(tokenizers)
    baseline = None if baseline is None else one_of(names, os.fspath(baseline))
    place = None if baseline is None else names.index(baseline)
    tokens = sum(map(len, tokenizers.values()))
    config = reserve_vocabulary(
        config, "eval", tokens, "measure fewer at once" if names[1:] else ""
    )
    graphs = [TokenGraph.of(tokenizer.parsed) for tokenizer in tokenizers.values()]
    pipeline = cutting_for(tokenizer.pipeline for tokenizer in tokenizers.values())
    with ThreadPoolExecutor(1) as beside, open_dataset(config, pipeline, progress) as dataset:
        meter = Meter(list(tokenizers.values()), place, graphs)
        # Encoding seldom needs the GIL, so a thread fills a cached property meanwhile.
        for graph in graphs:
            beside.submit(attrgetter("learned"), graph)
        text = TrialText(dataset.held_out(), per_file=per_file)
        tallies = text.sum(meter, pipeline, "Evaluating")
    rows = tallies[0].rows()
    for warning in _parity_warnings(rows, parity):
        warn(warning)
    quoted = {name: row.sample[-1].decode(errors="ignore") for name, row in rows.items()}
    base = None if place is None else tallies[place]
    options = differing_options(list(tokenizers.values()))
    found = []
    for name, graph, tally, own in zip(names, graphs, tallies, options, strict=True):
        figures = text_figures(tally, text.unit, parity, quote, base)
        samples = quoted if quote else SAMPLES
        one = _evaluation(name, tokenizers[name], graph, tally, text.unit, figures, samples)
        found.append(replace(one, options=own))
    if model:
        found = [replace(one, costs=size_costs(one, found[place or 0], model)) for one in found]
    return Report(found, baseline, shares(tallies[0]), config.has_weights, model)


def one_of(names: Collection[str], baseline: str) -> str:
    """The name that `baseline` refers to. A trailing slash, as a shell adds, is ignored."""
    alike = (name for name in names if os.path.normpath(name) == os.path.normpath(baseline))
    if (found := baseline if baseline in names else next(alike, None)) is None:
        raise ConfigError(
            f"The baseline {baseline!r} must be one of the tokenizers. {suggest(baseline, names)}"
        )
    return found


def _parity_warnings(rows: Mapping[str, GroupTally], parity: str | None) -> list[str]:
    if parity is None:
        return []
    documents = {name: group.whole[Count.DOCUMENTS] for name, group in rows.items()}
    wanted = documents[require_group(parity, documents)]
    return [
        f"--parity needs the same text in each group, but {name} has {count:,} documents and "
        f"{parity} has {wanted:,}."
        for name, count in documents.items()
        if count != wanted
    ][:3]


def _evaluation(
    name: str,
    tokenizer: Tokenizer,
    graph: TokenGraph,
    tally: Tally,
    unit: int,
    figures: TextFigures,
    samples: Mapping[str, str],
) -> Evaluation:
    total, groups = figures
    entries = vocabulary.describe_tokens(graph, tally.usage.of_tokens(graph.tokens))
    measured = vocabulary.measure(graph, entries, tally.total().whole[Count.BYTES])
    if unit > 1:  # The ratios above are exact. Uses are shown rounded up, so that 0 means unused.
        entries = replace(entries, uses=[-(-uses // unit) for uses in entries.uses])
        longest = [replace(entry, uses=-(-entry.uses // unit)) for entry in measured.longest]
        measured = replace(measured, longest=longest)
    return Evaluation(
        name,
        graph.file.model["type"],
        tokenizer.fingerprint,
        total,
        groups,
        measured,
        {title: sample_ids(tokenizer, text) for title, text in samples.items()},
        entries,
        worst_group(groups),
    )
