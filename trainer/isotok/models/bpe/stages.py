"""The main loop of BPE. It runs stages, each of which says how to learn the next tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from isotok import _core
from isotok.common.frozen import frozen_value
from isotok.common.word_table import WordTable
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.resuming import Checkpoint, Replay, SavedStage, latest_stage
from isotok.models.bpe.rules import Rule
from isotok.models.bpe.sharded import ShardSetup
from isotok.models.bpe.starts import Start
from isotok.models.options import Vocabulary
from isotok.models.tables import LocalTable, Table
from isotok.progress import Progress

_REPORT_EVERY = 256


class Chooser(Protocol):
    """Decides which token comes next."""

    def add_tokens(self, most: int) -> bool:
        """Add up to `most` tokens, or pass over a pair. False when nothing is left to try."""


@frozen_value
class Stage:
    """A part of BPE's run, with its own words, first segmentation, chooser and rules."""

    words: Table
    start: Start
    chooser: Callable[[Stage, VocabularyBuilder], Chooser]
    rules: list[Rule]
    first_size: int
    until: int
    """The size of the vocabulary at which the stage ends, if its pairs last that long."""

    def merger(
        self,
        words: Table,
        builder: VocabularyBuilder,
        is_alone: bool = True,
        reuses_tokens: bool = False,
    ) -> _core.Merger:
        """A merger of the words, with the merges so far applied unless it reuses tokens.

        A merger that `is_alone` chooses every pair itself, so it may use threads and long rounds.
        """
        capacity = self.capacity(builder)
        if isinstance(words, LocalTable):
            shard = self.shard(words, builder, is_alone, reuses_tokens)
            return _core.Merger.of_shard(builder.tokens, shard, capacity, reuses_tokens, is_alone)
        ask = words.hold(self._setup(builder, is_alone, reuses_tokens))
        # A round trip is slow, so pairs are merged early. With `compat`, ties go by a token's id,
        # which is not known early.
        merges_early = is_alone and not builder.options.huggingface
        accepts = partial(self._would_add, builder) if merges_early else None
        return _core.Merger.of_shards(builder.tokens, ask, capacity, reuses_tokens, accepts)

    def allows(self, text: bytes) -> bool:
        """Whether the rules allow a token of this raw text."""
        return all(rule(text) for rule in self.rules)

    def _would_add(self, builder: VocabularyBuilder, text: bytes) -> bool:
        """Whether a token of this raw text is likely to be added when its pair comes up.

        A wrong guess costs only time, since the merge is taken back. The token's place in its word
        is not known here, and the names with a suffix are not tried.
        """
        names = {builder.name_of(text, place) for place in (0, _core.CONTINUES)}
        return self.allows(text) and not any(map(builder.tokens.is_taken, names))

    def shard(
        self, words: LocalTable, builder: VocabularyBuilder, threaded: bool, reuses_tokens: bool
    ) -> _core.TableShard:
        """The words as one table shard in this process."""
        setup, threads = self._setup(builder, threaded, reuses_tokens), builder.options.threads
        chunks = [words] if isinstance(words, WordTable) else words.take(threads)
        return setup.load(chunks, words.word_bytes + len(words), threads)

    def capacity(self, builder: VocabularyBuilder) -> int:
        """A number above the index of every token up to the end of the stage."""
        # Each merge uses up a symbol. A merge that makes a given token takes an index, but does not
        # count towards the vocabulary's size.
        capacity = len(builder.names) + min(self.until - builder.size, self.words.word_bytes)
        return capacity + (len(builder.options.given_tokens) if builder.options.huggingface else 0)

    def _setup(self, builder: VocabularyBuilder, threaded: bool, reuses_tokens: bool) -> ShardSetup:
        pairs = [] if reuses_tokens else builder.pairs[self.start.pairs :]
        return ShardSetup(self.start, pairs, self.capacity(builder), threaded, reuses_tokens)


def run(
    stages: Iterable[Stage],
    builder: VocabularyBuilder,
    progress: Progress,
    checkpoint: Checkpoint | None,
) -> list[Vocabulary]:
    """Run the stages, and return a vocabulary for each size. A smaller one begins the larger."""
    sizes, reported = builder.options.sizes, builder.size
    vocabularies: list[Vocabulary] = []
    saved = checkpoint.load() if checkpoint else []
    finished: list[SavedStage] = []

    def follow(chooser: Chooser, until: int, checkpoint: Checkpoint | None) -> None:
        nonlocal reported
        while (size := builder.size) < until:
            if size == sizes[len(vocabularies)]:
                vocabularies.append(builder.vocabulary())
            if size >= reported + _REPORT_EVERY:
                advance(size - reported)
                reported = size
            if not chooser.add_tokens(min(until, sizes[len(vocabularies)]) - size):
                return
            if checkpoint and checkpoint.is_due():
                checkpoint.save([*finished, latest_stage(builder, finished)])

    with progress.stage("Merging", sizes[-1] - reported, "tokens") as advance:
        for number, stage in enumerate(stages):
            builder.notes = {}
            if number < len(saved):
                follow(Replay(saved[number], builder), stage.until, None)
            if number + 1 >= len(saved) and builder.size < stage.until:
                with progress.stage("Indexing"):
                    chooser = stage.chooser(stage, builder)
                follow(chooser, stage.until, checkpoint)
                del chooser  # The next one needs the memory.
            finished.append(latest_stage(builder, finished))
        advance(builder.size - reported)
    return vocabularies + [builder.vocabulary() for _ in sizes[len(vocabularies) :]]
