"""The table of learners: the algorithms that a config's `model` and `objective` can name.

To add one, write a module with the two functions of `Implementation` and give it a row here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, Protocol, cast

from isotok.common.frozen import frozen_value
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.tables import MOST_SYMBOLS, Table
from isotok.progress import Progress
from isotok.text.model_formats import Format


class Implementation(Protocol):
    def learn(
        self, table: Table, options: Options, progress: Progress, groups: Groups | None
    ) -> list[Vocabulary]:
        """Learn a vocabulary for each size. Only a learner that `merges` gets a sharded table."""

    def memory_needed(self, options: Options, words: int, word_bytes: int) -> int: ...


@frozen_value
class Learner:
    module: str
    format: Format
    """The type of the `model` in the tokenizer.json that the learner gives."""
    keys: tuple[str, ...]
    """The config keys that this learner takes, of the keys that not every learner takes."""
    max_symbols: int | None = MOST_SYMBOLS
    """The largest table that the learner takes, as its bytes plus its words."""
    merges: bool = False
    """Whether it is BPE underneath, and so takes a sharded table and a checkpoint."""
    is_objective: bool = False
    """Whether `objective` names it, under `model: unigram`."""

    def load(self) -> Implementation:
        """The learner's module. It is imported on first use, for start-up's sake."""
        return cast(Implementation, import_module(f"isotok.models.{self.module}"))


_SUBWORDS = ("limit_alphabet", "character_coverage", "initial_alphabet", "required_tokens")
_MERGING = (*_SUBWORDS, "extend", "min_frequency", "continuing_subword_prefix")
_BPE_ONLY = ("end_of_word_suffix", "character_boundaries", "superwords", "parity")

LEARNERS = {
    "bpe": Learner(
        "bpe.learner", "BPE", ("byte_fallback", *_MERGING, *_BPE_ONLY), None, merges=True
    ),
    "wordpiece": Learner("bpe.learner", "WordPiece", _MERGING, None, merges=True),
    "unigram": Learner("unigram.learner", "Unigram", ("byte_fallback", "extend", *_SUBWORDS)),
    "fewest_tokens": Learner(
        "unigram.fewest_tokens",
        "Unigram",
        ("byte_fallback", *_SUBWORDS, "min_frequency", "character_boundaries", "superwords"),
        is_objective=True,
    ),
    "wordlevel": Learner("wordlevel", "WordLevel", ("min_frequency",), max_symbols=None),
}
MODELS = [name for name, learner in LEARNERS.items() if not learner.is_objective]

if TYPE_CHECKING:
    LearnerName = str
else:
    LearnerName = Literal[*MODELS]


def default_learner(format: str) -> LearnerName:
    """The first learner in `LEARNERS` that gives this format."""
    return next(name for name, learner in LEARNERS.items() if learner.format == format)
