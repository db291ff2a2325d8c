"""Train tokenizers that come out byte-identical on every run."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isotok.config import Config as Config
    from isotok.editing import edit as edit
    from isotok.errors import ConfigError as ConfigError
    from isotok.errors import InputError as InputError
    from isotok.errors import IsotokError as IsotokError
    from isotok.jobs import Job as Job
    from isotok.jobs import list_jobs as list_jobs
    from isotok.jobs import submit as submit
    from isotok.progress import IsotokWarning as IsotokWarning
    from isotok.pruning import prune as prune
    from isotok.token_shards import tokenize as tokenize
    from isotok.tokenizer import Tokenizer as Tokenizer
    from isotok.tokenizer.embeddings import transfer_embeddings as transfer_embeddings
    from isotok.training.sweeping import sweep as sweep
    from isotok.training.train import train as train

__version__ = "0.3.0"

# Each name is imported when first used, so that `isotok --help` pays for none of them.
_HOME_OF = {
    "Config": "isotok.config",
    "ConfigError": "isotok.errors",
    "InputError": "isotok.errors",
    "IsotokError": "isotok.errors",
    "IsotokWarning": "isotok.progress",
    "Job": "isotok.jobs",
    "Tokenizer": "isotok.tokenizer",
    "edit": "isotok.editing",
    "list_jobs": "isotok.jobs",
    "prune": "isotok.pruning",
    "submit": "isotok.jobs",
    "sweep": "isotok.training.sweeping",
    "tokenize": "isotok.token_shards",
    "train": "isotok.training.train",
    "transfer_embeddings": "isotok.tokenizer.embeddings",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'isotok' has no attribute {name!r}")
        return getattr(import_module(_HOME_OF[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOME_OF})
