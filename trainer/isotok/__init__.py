"""Train tokenizers that come out byte-identical on every run."""

__version__ = "0.1.0"
