"""`isotok check`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from textwrap import indent
from typing import TYPE_CHECKING

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.common.formatting import columns, quantity, visible
from isotok.errors import InputError
from isotok.progress.terminal import open_progress

if TYPE_CHECKING:
    from isotok.config import Recipe
    from isotok.dataset.mixture import Mixture
    from isotok.formats.runtimes import Verdict
    from isotok.training.check import Check, Forecast

_TOKENS_SHOWN = 8
_WORDS_SHOWN = 14


@click.command(cls=Command)
@options.CONFIG_FILE
@options.OVERRIDES
@options.CORPUS_PATHS
@options.VOCAB_SIZES
@options.PRESET_NAME
@click.option("--quick", is_flag=True, help="Read only a sample, and show no mixture.")
@click.option("--quote", is_flag=True, help="Show the splits of your text, not of built-in texts.")
@options.QUIET
def check(
    config: str | None,
    overrides: tuple[str, ...],
    corpus: tuple[str, ...],
    vocab_size: tuple[str, ...],
    preset: str | None,
    quick: bool,
    quote: bool,
    quiet: bool,
) -> None:
    """Try a config without training. Shows its files, splits, forecast and where it will run."""
    from isotok.training.check import Check
    from isotok.training.where_it_runs import where_it_runs

    draft = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset
    )
    checked = Check(draft.finish(needs_size=False), open_progress(quiet), quote)
    _show_model(checked.recipe)
    _show_libraries(where_it_runs(checked.recipe.config))
    if not quote:
        print("\nThe words of built-in texts (--quote shows those of the corpus):")
        _show_splits(checked.built_in_splits())
    _show_sources(checked)
    if forecast := checked.forecast():
        _show_forecast(forecast)
    if not quick:
        _show_mixture(checked.mixture())


def _show_model(recipe: Recipe) -> None:
    kind = f"byte-level {recipe.model}" if recipe.byte_level else recipe.model
    if recipe.byte_fallback:
        kind += " with byte fallback"
    tokens = [token.content for token in recipe.tokens]
    rows = {
        "model": kind,
        "split": _split_options(recipe),
        "vocab_size": ", ".join(map(str, recipe.sizes)),
        "given tokens": _first_of(tokens, _TOKENS_SHOWN, " "),
        "roles": " ".join(f"{role}={token}" for role, token in recipe.roles.items()),
        "output": recipe.config.output,
    }
    print(columns([(label, value) for label, value in rows.items() if value], left=2))


def _split_options(recipe: Recipe) -> str:
    """Every option of a `split` map, since those that are left out do not follow the preset."""
    split = recipe.config.split
    if split is None or isinstance(split, str | tuple):
        return ""
    keys = split.with_defaults().items()
    values = " ".join(f"{key}={str(value).lower()}" for key, value in keys if value is not None)
    preset = recipe.config.preset
    return f"{values} (in place of the whole split of {preset})" if preset else values


def _show_libraries(verdicts: Sequence[Verdict]) -> None:
    rows = []
    for library, runs, reason, nearest in verdicts:
        answer = "no" if not runs else "mostly" if reason else "yes"
        rows.append((library, answer, reason or ""))
        if nearest:
            rows.append(("", "", nearest))
    print("\nRuns with the same ids in:")
    print(indent(columns(rows, left=3), "  "), flush=True)


def _show_sources(checked: Check) -> None:
    corpus = checked.corpus
    for number, (source, listing) in enumerate(zip(corpus.sources, corpus.listings, strict=True)):
        count, size = len(listing.files), sum(file.size for file in listing.files)
        files = "1 file" if count == 1 else f"{count:,} files"
        print(f"\n{visible(source.label)}: {files}, {quantity(size, 'B')}", flush=True)
        preview = checked.preview(number)
        _show_splits(preview.splits)
        if preview.compared_bytes:
            print(f"  (regex splits the first {preview.compared_bytes:,} bytes the same way)")


def _show_splits(splits: list[list[str]]) -> None:
    for words in splits:
        spaced = [word.replace(" ", "·") for word in words]
        print(f"  {visible(_first_of(spaced, _WORDS_SHOWN, ' | '))}", flush=True)


def _show_forecast(forecast: Forecast) -> None:
    growth, kept = forecast.growth, forecast.kept
    words = f"{_roughly(growth.table.words)}, in {quantity(growth.table.word_bytes, 'B')}"
    if kept != growth.table:
        words += f"; max_distinct_words keeps up to {kept.words:,}"
    is_possible = math.isfinite(forecast.memory)
    rows = [
        ("text", quantity(growth.text_bytes, "B")),
        ("distinct words", words),
        ("memory needed", quantity(forecast.memory, "B") if is_possible else "past the limit"),
    ]
    print(f"\nForecast from {quantity(growth.sampled_bytes, 'B')} of text:")
    print(indent(columns(rows, left=2), "  "), flush=True)


def _roughly(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"


def _show_mixture(mixture: Mixture) -> None:
    if not mixture.parts:
        raise InputError("The corpus is empty. Check its paths, `field`, and options that select.")
    rows = [
        (
            part["source"],
            part["group"] or "-",
            f"{part['documents']:,}",
            quantity(part["bytes"], "B"),
            f"{part['weight']:.4g}",
            f"{part['share']:.1%}",
        )
        for part in mixture.describe()
    ]
    print()
    print(columns([("source", "group", "documents", "text", "weight", "share"), *rows], left=2))


def _first_of(items: Sequence[str], limit: int, separator: str) -> str:
    return separator.join([*items[:limit], "…"] if len(items) > limit else items)
