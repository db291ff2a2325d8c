"""`isotok.train`, the Python call that runs the job."""

from typing import Any

from isotok.config import ConfigLike, load
from isotok.progress.lines import python_progress
from isotok.tokenizer import Tokenizer
from isotok.training import run_training


def train(config: ConfigLike | None = None, **keys: Any) -> Tokenizer:
    """Train a tokenizer and return it.

    The same corpus and config give the same tokenizer on any machine. Nothing is written to an
    output folder unless `output` is set.

    Args:
        config: The path of a config file, a mapping of config keys, or a `Config`.
        **keys: Config keys, which override those of `config`. The usual ones are `corpus`,
            `preset`, `vocab_size` and `output`. Besides paths, `corpus` may be an iterable of
            strings, an Arrow table or a Hugging Face dataset.

    Returns:
        The tokenizer. If `vocab_size` is a list, this is the largest, and `output` gets them all.

    Raises:
        ConfigError: The options cannot work, or learning would exceed the memory budget.
        InputError: The corpus, or a tokenizer that the config names, cannot be used.
        IsotokError: The run failed for another reason. Both errors above are subclasses.

    Example:
        >>> tokenizer = isotok.train(corpus="data", preset="llama3", vocab_size=1000, output="out")
        >>> len(tokenizer)
        1000
        >>> isotok.Tokenizer.load("out") == tokenizer
        True
    """
    return Tokenizer.from_files(run_training(load(config, **keys), python_progress()))
