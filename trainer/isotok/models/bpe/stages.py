"""The one loop of BPE, over stages that each say how to learn the next tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.rules import Rule
from isotok.models.bpe.starts import Start
from isotok.models.options import Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable

_REPORT_EVERY = 256


class Chooser(Protocol):
    """Decides which token comes next."""

    def add_tokens(self, most: int) -> bool:
        """Add up to `most` tokens, or pass over a pair. False when nothing is left to try."""


@dataclass(frozen=True)
class Stage:
    words: WordTable
    start: Start
    chooser: Callable[[Stage, VocabularyBuilder], Chooser]
    rules: list[Rule]
    until: int
    """The size of the vocabulary at which the stage ends, if its pairs last that long."""

    def capacity(self, builder: VocabularyBuilder) -> int:
        """A bound on the indices of tokens at the stage's end. Each merge uses up a symbol."""
        return len(builder.names) + min(self.until - builder.size, self.words.words.content.size)


def run(
    stages: Iterable[Stage], builder: VocabularyBuilder, progress: Progress
) -> list[Vocabulary]:
    """One vocabulary for each size. A smaller one is the beginning of a larger."""
    sizes, reported = builder.options.sizes, builder.size
    vocabularies: list[Vocabulary] = []
    with progress.stage("Merging", sizes[-1] - reported, "tokens") as advance:
        for stage in stages:
            chooser = stage.chooser(stage, builder)
            while (size := builder.size) < stage.until:
                if size == sizes[len(vocabularies)]:
                    vocabularies.append(builder.vocabulary())
                if size >= reported + _REPORT_EVERY:
                    advance(size - reported)
                    reported = size
                if not chooser.add_tokens(min(stage.until, sizes[len(vocabularies)]) - size):
                    break
            del chooser  # The next one needs the memory.
        advance(builder.size - reported)
    return vocabularies + [builder.vocabulary() for _ in sizes[len(vocabularies) :]]
