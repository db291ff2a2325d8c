"""Tokenizers and data in, a report out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from isotok.config import ConfigLike
from isotok.dataset import DataConfig, Dataset, open_dataset
from isotok.errors import ConfigError, InputError
from isotok.evaluate import vocabulary
from isotok.evaluate.report import Evaluation, Report, TextMetrics
from isotok.evaluate.table import render_text_table
from isotok.evaluate.tally import GroupTally, Meter, Tally
from isotok.evaluate.thresholds import require_group
from isotok.evaluate.trial_text import NoText, TrialText, held_out
from isotok.progress import Progress
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.token_graph import TokenGraph

TokenizerLike = Tokenizer | str | os.PathLike[str]
Files = Mapping[str, bytes]


def evaluate(
    tokenizers: TokenizerLike | Sequence[TokenizerLike] | Mapping[str, TokenizerLike],
    data: Any = None,
    *,
    parity: str | None = None,
    per_file: bool = False,
    run: Mapping[str, Any] | None = None,
    config: ConfigLike | None = None,
) -> Report:
    """`data` and `run` take what `corpus` and `run` take in `isotok.train`.

    `config` gives the corpus, selection and weights of a training config.
    """
    text = DataConfig.load(config, data, run)
    return run_evaluation(by_name(tokenizers), text, parity, per_file, Progress())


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


def as_tokenizer(tokenizer: TokenizerLike) -> Tokenizer:
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer.load(tokenizer)


def run_evaluation(
    tokenizers: Mapping[str, Tokenizer],
    config: DataConfig,
    parity: str | None,
    per_file: bool,
    progress: Progress,
) -> Report:
    """`parity` names the group that the others translate."""
    if per_file and (config.deduplicate or config.deduplicate_lines):
        key = "deduplicate" if config.deduplicate else "deduplicate_lines"
        raise ConfigError(f"--per-file cannot go with `{key}`. Give each file as a --data.")
    graphs = {name: TokenGraph.of(tokenizer) for name, tokenizer in tokenizers.items()}
    evaluations: list[Evaluation] = []
    with open_dataset(config, next(iter(tokenizers.values())).pipeline, progress) as selected:
        dataset = held_out(selected)
        if len(tokenizers) > 1:  # Data in memory may be a stream, and each tokenizer must see it.
            dataset = replace(dataset, shards=list(dataset.shards))
        text = TrialText(dataset, per_file=per_file)
        for name, tokenizer in tokenizers.items():
            tally = text.sum(Meter(tokenizer, graphs[name]), tokenizer.pipeline, f"Trying {name}")
            if not evaluations:
                samples = {row: one.sample[-1] for row, one in tally.rows().items()}
                for warning in _parity_warnings(tally, parity):
                    progress.warn(warning)
            graph = graphs[name]
            evaluations.append(
                _evaluation(name, tokenizer, graph, tally, text.unit, parity, samples)
            )
    return Report(evaluations)


def show_holdout(folders: Mapping[int, Files], dataset: Dataset) -> None:
    """End a training run with a table of the held-out text. Its output is already written."""
    text, progress, rows = TrialText(held_out(dataset), weighted=False), dataset.progress, {}
    try:
        for size, files in folders.items():
            tokenizer = Tokenizer.from_files(files)
            meter = Meter(tokenizer, TokenGraph.of(tokenizer))
            rows[str(size)] = _text_metrics(text.sum(meter, tokenizer.pipeline, "Evaluating"))
    except NoText:
        progress.warn("`holdout` set no document aside. Raise it, or set `unit` for plain text.")
    except InputError as error:
        progress.warn(f"The held-out text was not evaluated. {error}")
    else:
        progress.note(f"On the held-out text:\n{render_text_table(rows)}")


def _parity_warnings(tally: Tally, parity: str | None) -> list[str]:
    if parity is None:
        return []
    documents = {name: group.counts["documents"] for name, group in tally.rows().items()}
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
    parity: str | None,
    samples: Mapping[str, bytes],
) -> Evaluation:
    total, groups = _text_metrics(tally, unit, parity)
    entries = vocabulary.describe_tokens(graph, tally.usage.of_tokens(graph.tokens))
    measured = vocabulary.measure(graph, entries, tally.total().counts["bytes"])
    if unit > 1:  # The ratios above are exact. Uses are shown rounded up, so that 0 means unused.
        by_id = {entry.id: replace(entry, uses=-(-entry.uses // unit)) for entry in entries}
        entries = list(by_id.values())
        measured = replace(measured, longest=[by_id[entry.id] for entry in measured.longest])
    texts = [text.decode(errors="ignore") for text in samples.values()]
    splits = tokenizer.encode_batch(texts, add_special_tokens=False)
    return Evaluation(
        name,
        graph.file.model["type"],
        tokenizer.fingerprint,
        total,
        groups,
        measured,
        {group: list(split.ids) for group, split in zip(samples, splits, strict=True)},
        entries,
    )


def _text_metrics(
    tally: Tally, unit: int = 1, parity: str | None = None
) -> tuple[TextMetrics, dict[str, TextMetrics]]:
    """The weighted total, and each row without weights."""
    rows = tally.rows()
    costs = {name: row.counts["tokens"] for name, row in rows.items()}
    reference = 0 if parity is None else costs[parity]
    groups = {name: _metrics(row, 1, _ratio(costs[name], reference)) for name, row in rows.items()}
    spread = _ratio(max(costs.values()), min(costs.values())) if reference else None
    return _metrics(tally.total(), unit, spread), groups


def _metrics(tally: GroupTally, unit: int, parity: float | None) -> TextMetrics:
    counts = tally.counts
    documents, tokens = counts["documents"], counts["tokens"]

    def whole(name: str) -> int:
        return round(Fraction(counts[name], unit))

    return TextMetrics(
        documents=whole("documents"),
        bytes=whole("bytes"),
        characters=whole("characters"),
        words=whole("words"),
        tokens=whole("tokens"),
        bytes_per_token=_ratio(counts["bytes"], tokens),
        characters_per_token=_ratio(counts["characters"], tokens),
        fertility=_ratio(tokens, counts["words"]),
        unknown_rate=_ratio(counts["unknown"], tokens),
        fallback_rate=_ratio(counts["fallback"], tokens),
        round_trip=_ratio(documents - counts["lost"], documents),
        parity=parity,
        example_loss=tally.loss[1] if tally.loss else None,
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
