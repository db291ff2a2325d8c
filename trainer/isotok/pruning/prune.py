"""The whole job: count uses, choose, write."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from isotok import output_folder
from isotok.config import Config
from isotok.dataset.scanning import data_config, open_data
from isotok.errors import ConfigError
from isotok.evaluate.evaluating import TokenizerLike, as_tokenizer
from isotok.evaluate.usage import Usage
from isotok.output_folder.manifest import MANIFEST
from isotok.output_folder.publishing import check_output, check_spares_base
from isotok.progress import Progress
from isotok.pruning import files
from isotok.pruning.elimination import Elimination
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.token_graph import TokenGraph


def prune(
    tokenizer: TokenizerLike,
    *,
    to: int,
    data: Any,
    output: str | os.PathLike[str] | None = None,
    run: Mapping[str, Any] | None = None,
) -> Tokenizer:
    """Keep `to` tokens in all. `data` and `run` take what `corpus` and `run` take in `train`."""
    return run_pruning(tokenizer, to, data_config(data, run), output, Progress())


def run_pruning(
    source: TokenizerLike,
    size: int,
    config: Config,
    output: str | os.PathLike[str] | None,
    progress: Progress,
) -> Tokenizer:
    base = as_tokenizer(source)
    graph = TokenGraph.of(base)
    _check_size(graph, size)
    if output is not None:
        output = os.fspath(output)
        check_spares_base(source, output)
        check_output([*files.NAMES, MANIFEST], output)
        config = config.model_copy(update={"output": output})  # so that it is not read as data

    with open_data(config, base.pipeline, is_native=True, progress=progress) as data:
        usage, read = data.sum(partial(Usage.of, base), base.pipeline, "Encoding", progress)
    for warning in read.warnings():
        progress.warn(warning)

    uses = usage.of_tokens(graph.tokens)
    choice = Elimination(graph, uses)
    with progress.stage("Pruning", len(uses) - size, "tokens") as advance:
        choice.shrink(size, advance)
    if len(choice.kept) < size:
        progress.warn(f"Only {len(choice.kept):,} tokens are reachable, so the result has no more.")
    used = sum(count > 0 for count in uses.values())
    if used < size // 2:
        progress.warn(
            f"The data uses only {used:,} tokens, so most of the {size:,} were kept by their rank "
            "alone. More text would choose better."
        )

    pruned = Tokenizer.from_files(files.pruned_files(base, choice.kept))
    if output is not None:
        output_folder.publish(pruned.files, output)
        growth = sum(choice.kept.values()) / (sum(uses.values()) or 1) - 1
        progress.note(f"Wrote {output}. The data takes about {max(growth, 0):.1%} more tokens.")
    return pruned


def _check_size(graph: TokenGraph, size: int) -> None:
    if (kind := graph.file.model["type"]) not in ("BPE", "Unigram"):
        raise ConfigError(
            f"Only BPE and Unigram can be pruned, and this is {kind}. "
            "Train a smaller one with `like:`."
        )
    if type(size) is not int:
        raise ConfigError(f"The size to prune to must be a whole number, not {size!r}.")
    present = len(graph.tokens)
    if size > present:
        raise ConfigError(
            f"Cannot prune to {size} tokens: there are only {present}. To add some, use `extend:`."
        )
    minimum = present - len(graph.learned) - len(graph.spare_characters())
    if size < minimum:
        given = len(graph.file.given_ids)
        raise ConfigError(
            f"Cannot prune to {size} tokens: the minimum is {minimum}, for {given} "
            f"special or added tokens and an alphabet of {minimum - given}."
        )
