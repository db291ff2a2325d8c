"""The whole job: count uses, choose, write."""

import os
from collections.abc import Mapping
from typing import Any

from isotok import output_folder
from isotok.config import ConfigLike
from isotok.dataset import DataConfig
from isotok.errors import ConfigError
from isotok.output_folder.manifest import MANIFEST
from isotok.output_folder.publishing import check_output, check_spares_base
from isotok.progress import Progress
from isotok.progress.lines import python_progress
from isotok.pruning import files
from isotok.pruning.elimination import Elimination
from isotok.pruning.uses import count_uses
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph


def prune(
    tokenizer: TokenizerLike,
    *,
    to: int,
    data: Any = None,
    output: str | os.PathLike[str] | None = None,
    run: Mapping[str, Any] | None = None,
    config: ConfigLike | None = None,
) -> Tokenizer:
    """Keep `to` tokens in all. `data` and `run` take what `corpus` and `run` take in `train`.

    `config` gives the corpus, selection and weights of a training config.
    """
    text = DataConfig.load(config, data, run)
    return run_pruning(tokenizer, to, text, output, python_progress(), on_held_out=False)


def run_pruning(
    source: TokenizerLike,
    size: int,
    config: DataConfig,
    output: str | os.PathLike[str] | None,
    progress: Progress,
    on_held_out: bool,
) -> Tokenizer:
    """`on_held_out` chooses the documents that `holdout` sets aside, and not the rest."""
    base = as_tokenizer(source)
    graph = TokenGraph.of(base.parsed)
    _check_size(graph, size)
    if output is not None:
        output = os.fspath(output)
        check_spares_base(source, output)
        check_output([*files.NAMES, MANIFEST], output)

    uses = count_uses(base, config.writing(output), on_held_out, progress).of_tokens(graph.tokens)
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
    if graph.file.format == "WordLevel":
        raise ConfigError(
            "WordLevel cannot be pruned, since a word that lost its token would be unknown. "
            "Train a smaller one with `like:`."
        )
    if type(size) is not int:
        raise ConfigError(f"The size to prune to must be a whole number, not {size!r}.")
    present = len(graph.tokens)
    if size > present:
        raise ConfigError(
            f"Cannot prune to {size} tokens: there are only {present}. To add some, use `extend:`."
        )
    minimum = present - len(graph.droppable())
    if size < minimum:
        given = len(graph.file.given_ids)
        raise ConfigError(
            f"Cannot prune to {size} tokens: the minimum is {minimum}, for {given} "
            f"special or added tokens and an alphabet of {minimum - given}."
        )
