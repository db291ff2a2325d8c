"""Shrinking a tokenizer to the tokens that some text needs most."""

from isotok.pruning.prune import prune

__all__ = ["prune"]
