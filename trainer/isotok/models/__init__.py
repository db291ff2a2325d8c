"""A word table to a vocabulary."""

from importlib import import_module
from typing import Protocol, cast

from isotok.models.options import Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable

__all__ = ["Options", "Vocabulary", "learn", "memory_needed"]

_MODULES = {"bpe": "bpe", "wordpiece": "bpe", "unigram": "unigram", "wordlevel": "wordlevel"}


class _Learner(Protocol):
    def learn(self, table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]: ...
    def memory_needed(self, options: Options, words: int, word_bytes: int) -> float: ...


def learn(table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]:
    """One vocabulary for each size, each the same as if that size were learned alone."""
    return _learner(options).learn(table, options, progress)


def memory_needed(options: Options, words: int, word_bytes: int) -> float:
    """An estimate, in bytes, for a table of so many distinct words and bytes.

    It is infinite for one that the model cannot take on any machine.
    """
    return _learner(options).memory_needed(options, words, word_bytes)


def _learner(options: Options) -> _Learner:
    return cast(_Learner, import_module(f"{__name__}.{_MODULES[options.model]}"))
