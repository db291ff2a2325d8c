"""`isotok train`."""

import shlex
from typing import TYPE_CHECKING

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.progress.terminal import open_progress

if TYPE_CHECKING:
    from isotok.config import Config


@click.command(cls=Command)
@options.CONFIG_FILE
@options.OUTPUT
@options.OVERRIDES
@options.CORPUS_PATHS
@options.VOCAB_SIZES
@options.PRESET_NAME
@options.QUIET
def train(
    config: str | None,
    output: str | None,
    overrides: tuple[str, ...],
    corpus: tuple[str, ...],
    vocab_size: tuple[str, ...],
    preset: str | None,
    quiet: bool,
) -> None:
    """Train a tokenizer from a config file or flags."""
    from isotok.training import run_training

    draft = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset, output=output
    )
    settings, progress = options.finish_with_output(draft), open_progress(quiet)
    run_training(settings, progress)
    progress.note(next_commands(settings))


def next_commands(config: "Config") -> str:
    """The commands to suggest after training, ready to paste into a shell."""
    from isotok import storage

    folder = str(config.output)
    if len(config.vocab_size) > 1:
        folder = storage.join(folder, str(max(config.vocab_size)))
    folder = shlex.quote(folder)
    return f"Next:\n  isotok verify {folder}\n  isotok eval {folder} --data PATH"
