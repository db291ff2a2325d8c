"""Checkpoints of BPE's merges, and how a later run resumes from them.

The words need not be saved: a table shard is a function of its words and the merges so far.
"""

from collections import deque
from typing import Any, Protocol, TypedDict

from isotok.models.bpe.builder import VocabularyBuilder


class SavedStage(TypedDict):
    pairs: list[int]
    """The part of `VocabularyBuilder.pairs` that this stage added."""
    characters: list[tuple[int, str]]
    """The part of `VocabularyBuilder.characters` that this stage added."""
    notes: dict[str, Any]
    turns: dict[str, int]


class Checkpoint(Protocol):
    """The saved stages for one table and one set of options. Only the last may be unfinished."""

    def load(self) -> list[SavedStage]: ...

    def is_due(self) -> bool: ...

    def save(self, stages: list[SavedStage]) -> None: ...


def latest_stage(builder: VocabularyBuilder, earlier: list[SavedStage]) -> SavedStage:
    """What the builder has gained since the `earlier` stages, in the form that is saved."""
    return {
        "pairs": builder.pairs[sum(len(stage["pairs"]) for stage in earlier) :],
        "characters": builder.characters[sum(len(stage["characters"]) for stage in earlier) :],
        "notes": builder.notes.copy(),
        "turns": builder.turns.copy(),
    }


class Replay:
    """A chooser that repeats what was saved."""

    def __init__(self, saved: SavedStage, builder: VocabularyBuilder) -> None:
        self._builder = builder
        self._pairs, self._characters = deque(saved["pairs"]), deque(saved["characters"])
        builder.notes, builder.turns = saved["notes"], saved["turns"].copy()

    def add_tokens(self, most: int) -> bool:
        builder = self._builder
        if self._characters and self._characters[0][0] == len(builder.pairs):
            builder.add_character(self._characters.popleft()[1])
        elif self._pairs:
            builder.merge(self._pairs.popleft(), self._pairs.popleft(), ())
        else:
            return False
        return True
