"""The tokens made so far, and the rules on which may be made next."""

from collections.abc import Callable, Sequence

from isotok import _core
from isotok.byte_level import FALLBACK_TOKENS
from isotok.models.bpe import rules
from isotok.models.options import Options, Vocabulary


class Inventory:
    """Mergers know a token by its index here, which is not its id in the file.

    A token is its raw text and its place in a word (continuing, ending). Its spelling follows
    from those, but not the other way round: "##a" could be a word's start or its continuation.
    """

    reuses_tokens = False

    def __init__(self, options: Options) -> None:
        self.options = options
        self.order = _core.TieOrder()
        self.texts: list[bytes] = []
        self.places: list[int] = []
        self.spellings: list[str] = []
        self.listed: list[str] = []
        """The spellings that go into the vocabulary, in id order."""
        self.merges: list[tuple[str, str]] = []
        self.taken = set(options.given_tokens)
        self.rules: list[Callable[[bytes], bool]] = rules.of(options)
        if options.byte_fallback:
            for token in FALLBACK_TOKENS:
                self.enlist(token)

    def register(self, text: bytes, place: int, spelling: str) -> int:
        """Make a token known to mergers."""
        self.order.add(text, place)
        return self._remember(text, place, spelling)

    def enlist(self, spelling: str) -> None:
        """Give a spelling a place in the vocabulary, unless it has one."""
        if spelling not in self.taken:
            self.taken.add(spelling)
            self.listed.append(spelling)

    def allows(self, text: bytes, spelling: str) -> bool:
        if spelling in self.taken:
            return False
        return not self.rules or all(rule(text) for rule in self.rules)

    def merge(self, left: int, right: int, mergers: Sequence[_core.Merger]) -> None:
        """Join a pair in every merger, if the rules allow it."""
        text, place, spelling = self._joined(left, right)
        if not self.allows(text, spelling):
            return
        token = self.register(text, place, spelling)
        self.enlist(spelling)
        self.merges.append((self.spellings[left], self.spellings[right]))
        for merger in mergers:
            merger.merge(left, right, token)

    def capacity(self, room: int, symbols: int) -> int:
        """A bound on indices, when `room` more tokens are to be made from so many symbols."""
        return len(self.texts) + min(room, symbols)

    def vocabulary(self) -> Vocabulary:
        merges = self.merges.copy() if self.options.learner == "bpe" else None
        return Vocabulary(self.listed.copy(), merges)

    def _joined(self, left: int, right: int) -> tuple[bytes, int, str]:
        return (
            self.texts[left] + self.texts[right],
            self.places[left] & _core.CONTINUES | self.places[right] & _core.ENDS,
            self.spellings[left] + self.spellings[right][len(self.options.prefix) :],
        )

    def _remember(self, text: bytes, place: int, spelling: str) -> int:
        self.texts.append(text)
        self.places.append(place)
        self.spellings.append(spelling)
        return len(self.texts) - 1
