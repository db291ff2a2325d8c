"""`isotok train`."""

import shlex
from typing import TYPE_CHECKING

from isotok.cli import options
from isotok.progress.terminal import open_progress

if TYPE_CHECKING:
    from isotok.config import Config


def train(
    config: options.ConfigFile = None,
    output: options.Output = None,
    overrides: options.Overrides = None,
    corpus: options.CorpusPaths = None,
    vocab_size: options.VocabSizes = None,
    preset: options.PresetName = None,
    quiet: options.Quiet = False,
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
