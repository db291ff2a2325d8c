"""Tokenizers and data in, a report out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from isotok.config import Config
from isotok.corpus import Shard
from isotok.dataset.scanning import Data, NoText, data_config, labels_of, open_data
from isotok.engine import open_executor
from isotok.errors import ConfigError, InputError
from isotok.evaluate import vocabulary
from isotok.evaluate.report import Evaluation, Report, TextMetrics
from isotok.evaluate.table import render_text_table
from isotok.evaluate.tally import GroupTally, Meter, Tally
from isotok.evaluate.thresholds import require_group
from isotok.progress import Progress
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.token_graph import TokenGraph

TokenizerLike = Tokenizer | str | os.PathLike[str]
Files = Mapping[str, bytes]


def evaluate(
    tokenizers: TokenizerLike | Sequence[TokenizerLike] | Mapping[str, TokenizerLike],
    data: Any,
    *,
    parity: str | None = None,
    per_file: bool = False,
    run: Mapping[str, Any] | None = None,
) -> Report:
    """`data` and `run` take what `corpus` and `run` take in `isotok.train`."""
    return run_evaluation(by_name(tokenizers), data_config(data, run), parity, per_file, Progress())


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
    config: Config,
    parity: str | None,
    per_file: bool,
    progress: Progress,
) -> Report:
    """`parity` names the group that the others translate."""
    if per_file and config.deduplicate:
        raise ConfigError("--per-file cannot go with `deduplicate`. Give each file as a --data.")
    graphs = {name: TokenGraph.of(tokenizer) for name, tokenizer in tokenizers.items()}
    meters = {name: Meter(tokenizers[name], graphs[name]) for name in tokenizers}
    is_native = all(meter.is_native for meter in meters.values())
    evaluations: list[Evaluation] = []
    with open_data(config, next(iter(tokenizers.values())).pipeline, is_native, progress) as data:
        # Text that Python holds may be a stream, and each tokenizer must see it.
        shards = list(data.shards) if len(tokenizers) > 1 else data.shards
        data = replace(data, shards=shards, per_file=per_file)
        for name, tokenizer in tokenizers.items():
            tally, read = data.sum(meters[name], tokenizer.pipeline, f"Trying {name}", progress)
            if not evaluations:
                samples = {group: one.sample[-1] for group, one in sorted(tally.groups.items())}
                for warning in (*read.warnings(), *_doubts_of_parity(tally, parity)):
                    progress.warn(warning)
            evaluations.append(_judge(name, tokenizer, graphs[name], tally, parity, samples))
    return Report(evaluations)


def show_holdout(
    folders: Mapping[int, Files], shards: list[Shard], config: Config, progress: Progress
) -> None:
    """End a training run with a table of the held-out text. Its output is safe by now."""
    tokenizers = {str(size): Tokenizer.from_files(files) for size, files in folders.items()}
    size = sum(shard.size for shard in shards)
    meters = {name: Meter(one, TokenGraph.of(one)) for name, one in tokenizers.items()}
    is_native = all(meter.is_native for meter in meters.values())
    rows = {}
    try:
        held_bytes = int(size * (config.holdout or 0))
        with open_executor(config.run, held_bytes, is_native, progress) as executor:
            data = Data(shards, size, labels_of(config), executor)
            for name, tokenizer in tokenizers.items():
                tally, _ = data.sum(meters[name], tokenizer.pipeline, "Evaluating", progress)
                rows[name] = _text_metrics(tally, None)
    except NoText:
        progress.warn("`holdout` set no document aside. Raise it, or set `unit` for plain text.")
    except InputError as error:
        progress.warn(f"The held-out text was not evaluated. {error}")
    else:
        progress.note(f"On the held-out text:\n{render_text_table(rows)}")


def _doubts_of_parity(tally: Tally, parity: str | None) -> list[str]:
    if parity is None:
        return []
    documents = {name: group.counts["documents"] for name, group in sorted(tally.groups.items())}
    wanted = documents[require_group(parity, documents)]
    return [
        f"--parity needs the same text in each group, but {name} has {count:,} documents and "
        f"{parity} has {wanted:,}."
        for name, count in documents.items()
        if count != wanted
    ][:3]


def _judge(
    name: str,
    tokenizer: Tokenizer,
    graph: TokenGraph,
    tally: Tally,
    parity: str | None,
    samples: Mapping[str, bytes],
) -> Evaluation:
    total, groups = _text_metrics(tally, parity)
    entries = vocabulary.describe_tokens(graph, tally.usage.of_tokens(graph.tokens))
    texts = [text.decode(errors="ignore") for text in samples.values()]
    splits = tokenizer.encode_batch(texts, add_special_tokens=False)
    return Evaluation(
        name,
        graph.file.model["type"],
        tokenizer.fingerprint,
        total,
        groups,
        vocabulary.measure(graph, entries, total.bytes),
        {group: list(split.ids) for group, split in zip(samples, splits, strict=True)},
        entries,
    )


def _text_metrics(tally: Tally, parity: str | None) -> tuple[TextMetrics, dict[str, TextMetrics]]:
    groups, whole = {}, GroupTally()
    reference = 0 if parity is None else tally.groups[parity].counts["tokens"]
    for name, group in sorted(tally.groups.items()):
        groups[name] = _metrics(group, _ratio(group.counts["tokens"], reference))
        whole.add(group)
    costs = [group.tokens for group in groups.values()]
    return _metrics(whole, _ratio(max(costs), min(costs)) if reference else None), groups


def _metrics(tally: GroupTally, parity: float | None) -> TextMetrics:
    counts = tally.counts
    documents, tokens = counts["documents"], counts["tokens"]
    return TextMetrics(
        documents=documents,
        bytes=counts["bytes"],
        characters=counts["characters"],
        words=counts["words"],
        tokens=tokens,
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
