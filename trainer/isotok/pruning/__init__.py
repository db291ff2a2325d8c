"""Shrinks a tokenizer: count how often a text uses each token, choose the tokens, write."""

import os
from collections.abc import Mapping
from typing import Any

from isotok import output_folder
from isotok.config import ConfigLike
from isotok.dataset import DataConfig
from isotok.dataset.vocabulary_memory import reserve_vocabulary
from isotok.errors import ConfigError
from isotok.output_folder.manifest import MANIFEST
from isotok.output_folder.publishing import check_output, check_spares_base
from isotok.progress import Progress, warn
from isotok.progress.lines import python_progress
from isotok.pruning import output_files
from isotok.pruning.elimination import Elimination
from isotok.pruning.required import required_ids
from isotok.pruning.token_uses import count_uses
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
    """Shrink a tokenizer to the tokens that a text needs most, and return the result.

    Special and added tokens, the alphabet and `required_tokens` always stay. The kept tokens keep
    their order but get new ids, and the result's `id_map.json` maps between the old and the new.

    Args:
        tokenizer: A `Tokenizer`, a path or a hub name. Its model is BPE, WordPiece or Unigram.
        to: The number of tokens to keep, special ones included.
        data: The text, in any form that `corpus` takes in `isotok.train`.
        output: A folder to write the result to. By default, nothing is written.
        run: Where and with what the text is encoded, as `run` in `isotok.train`.
        config: A training config, whose corpus, selection and weights give the text.

    Raises:
        ConfigError: `to` is above the tokenizer's size, or below the tokens that must stay.
        InputError: The tokenizer or the text cannot be read.

    >>> large = isotok.train(corpus="data", vocab_size=1000)
    >>> small = isotok.prune(large, to=500, data="data/a.txt")
    >>> len(small), small.decode(small.encode("to be").ids)
    (500, 'to be')
    """
    text = DataConfig.load(config, data, run)
    return run_pruning(tokenizer, to, text, output, python_progress())


def run_pruning(
    source: TokenizerLike,
    size: int,
    config: DataConfig,
    output: str | os.PathLike[str] | None,
    progress: Progress,
) -> Tokenizer:
    """Run `prune`. The documents that `holdout` sets aside are not read, as in training."""
    base = as_tokenizer(source)
    config = reserve_vocabulary(config, "prune", len(base))
    graph = TokenGraph.of(base.parsed)
    required = required_ids(base, graph)
    _check_size(graph, size, required)
    if output is not None:
        output = os.fspath(output)
        check_spares_base(source, output)
        check_output([*output_files.NAMES, MANIFEST], output)

    uses = count_uses(base, config.writing(output), progress).of_tokens(graph.tokens)
    choice = Elimination(graph, uses, required)
    with progress.stage("Pruning", len(uses) - size, "tokens") as advance:
        choice.shrink(size, advance)
    used = sum(count > 0 for count in uses.values())
    if used < size // 2:
        warn(
            f"The data uses only {used:,} tokens, so most of the {size:,} were kept by their rank "
            "alone. More text would choose better."
        )

    pruned = Tokenizer.from_files(output_files.pruned_files(base, choice.kept))
    if output is not None:
        with output_folder.kept_on_failure(pruned.files):
            output_folder.publish(pruned.files, output)
        growth = sum(choice.kept.values()) / (sum(uses.values()) or 1) - 1
        progress.note(f"Wrote {output}. The data takes about {max(growth, 0):.1%} more tokens.")
    return pruned


def _check_size(graph: TokenGraph, size: int, required: set[int]) -> None:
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
    if size > (reachable := present - len(graph.unreachable())):
        raise ConfigError(
            f"Cannot prune to {size} tokens: the model can never give {present - reachable} of its "
            f"{present}, and those all go. Prune to {reachable} or fewer."
        )
    minimum = present - len(set(graph.droppable()) - required)
    held = minimum - (present - len(graph.droppable()))
    if size < minimum:
        given = len(graph.file.given_ids)
        raise ConfigError(
            f"Cannot prune to {size} tokens: the minimum is {minimum}, for {given} "
            f"special or added tokens and an alphabet of {minimum - given - held}"
            + (f", and {held} that required_tokens needs." if held else ".")
        )
