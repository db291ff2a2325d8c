"""`isotok train`."""

from isotok.cli import options
from isotok.cli.progress import open_progress


def train(
    config: options.ConfigFile = None,
    output: options.Output = None,
    overrides: options.Overrides = None,
    corpus: options.CorpusPaths = None,
    vocab_size: options.VocabSizes = None,
    preset: options.PresetName = None,
    quiet: options.Quiet = False,
) -> None:
    """Train a tokenizer."""
    from isotok.training import run_training

    draft = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset, output=output
    )
    run_training(options.finish_with_output(draft), open_progress(quiet))
