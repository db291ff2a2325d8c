"""The vocabulary while it is being learned."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from isotok import _core
from isotok.common.byte_level import FALLBACK_TOKENS, spell
from isotok.errors import ConfigError
from isotok.models.advice import SENSIBLE_LENGTH
from isotok.models.options import Options, Vocabulary

# A token's name is held here and in the core, and later in the vocab and the merges of the file.
_COPIES_OF_A_NAME = 10


class VocabularyBuilder:
    """The tokens and merges learned so far.

    A token has a raw text, and a name, which is its key in `tokenizer.json`. Mergers know a token
    by its index in `tokens`, which is not its id in the file.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.tokens = _core.TokenTable(options.prefix)
        self.names: list[str] = []
        """The name of each token, by its index."""
        self.listed: list[str] = []
        """The names that go into the vocabulary beside the given tokens, in id order."""
        self.pairs: list[int] = []
        """The index of the left and then of the right token, for each merge that was learned."""
        self.missing: set[str] = set()
        """Characters or bytes that the base tokenizer lacks. Each has an index, but no id yet."""
        self.characters: list[tuple[int, str]] = []
        """Missing characters that were added, each with the length of `pairs` at that time."""
        self.notes: dict[str, Any] = {}
        """The chooser's own state, which a checkpoint saves as JSON."""
        self.turns: dict[str, int] = {}
        """With parity, how many tokens each group has chosen, in all stages."""
        self.least_counts: dict[str | None, int] = {}
        self.required: frozenset[str] = frozenset()
        """The names that were listed for the sake of `required_tokens`."""
        self._name_bytes = 0
        for name in options.given_tokens:
            self.tokens.take(name)
        for name in FALLBACK_TOKENS if options.byte_fallback else ():
            self.enlist(name)

    @property
    def size(self) -> int:
        return len(self.options.given_tokens) + len(self.listed)

    def name_of(self, text: bytes, place: int) -> str:
        """The name of a token with this raw text, at this place in a word."""
        options = self.options
        return (
            (options.prefix if place & _core.CONTINUES else "")
            + (spell(text) if options.byte_level else text.decode(errors="replace"))
            + (options.suffix if place & _core.ENDS else "")
        )

    def register(self, text: bytes, place: int, name: str) -> int:
        """Give a token an index. Ties between pairs go by text, then by place in the word."""
        self.tokens.add(text, place, name)
        self.names.append(name)
        return len(self.names) - 1

    def enlist(self, name: str) -> None:
        """Put a name into the vocabulary, unless it is there."""
        if self.tokens.take(name):
            self.listed.append(name)
            self.missing.discard(name)
            self._charge(name)

    def add_character(self, name: str) -> None:
        """Add a character or byte that the base tokenizer lacks."""
        self.characters.append((len(self.pairs), name))
        self.enlist(name)

    def merge(self, left: int, right: int, mergers: Iterable[_core.Merger]) -> None:
        """Join a pair in every merger, unless the result's name is taken."""
        if self.tokens.join(left, right):
            token = len(self.names)
            self.record([left, right], [self.tokens.name(token)])
            for merger in mergers:
                merger.merge(left, right, token)

    def record(self, pairs: list[int], names: list[str]) -> None:
        """Note the tokens that `tokens` has just joined."""
        self.pairs += pairs
        self.names += names
        self.listed += names
        self._charge("".join(names))

    def _charge(self, names: str) -> None:
        """Count new names against `token_memory`, and stop if they exceed it.

        A long word that repeats becomes one token bit by bit, which takes quadratic memory.
        """
        self._name_bytes += len(names.encode())
        memory = self.options.token_memory
        if memory is not None and _COPIES_OF_A_NAME * self._name_bytes > memory:
            longest = max(self.listed, key=len)
            limit = min(SENSIBLE_LENGTH, len(longest) // 2)
            raise ConfigError(
                f"The tokens outgrow the memory. The longest has {len(longest):,} characters and "
                f"starts {longest[:20]!r}: a long word repeats in the corpus. Set "
                f"max_token_length: {limit}, or give the run more memory (run.memory)."
            )

    def merges(self) -> list[tuple[str, str]]:
        """Each merge as the names of its two tokens. The base tokenizer's merges come first."""
        base = self.options.extension.model.get("merges", ()) if self.options.extension else ()
        # One call fetches all the names, so that their cache misses overlap.
        names = iter(itemgetter(*self.pairs)(self.names) if self.pairs else ())
        return [*map(tuple, base), *zip(names, names, strict=True)]

    def vocabulary(self) -> Vocabulary:
        has_merges = self.options.learner != "wordpiece" or self.options.extension
        merges = self.merges() if has_merges else None
        counts, turns = dict(self.least_counts), dict(self.turns)
        return Vocabulary(self.listed.copy(), merges, None, counts, turns, self.required)
