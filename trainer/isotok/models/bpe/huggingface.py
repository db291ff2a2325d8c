"""Where the trainers of `tokenizers` 0.23 depart from our rules."""

from collections.abc import Sequence
from dataclasses import replace

from isotok import _core
from isotok.models.bpe.inventory import Inventory
from isotok.models.options import Options, Vocabulary


class TokenReused(Exception):
    """Two merges spell one token, which only a word that holds the prefix or suffix can cause."""


class HuggingFaceInventory(Inventory):
    """Ties go by id, the length limit is exclusive, and a spelling that is taken is reused."""

    def __init__(self, options: Options, reuses_tokens: bool) -> None:
        super().__init__(options)
        self.reuses_tokens = reuses_tokens
        self._block_ids = {token: index for index, token in enumerate(options.given_tokens)}
        self._indices: dict[str, int] = {}
        self._lengths: list[int] = []

    def register(self, text: bytes, place: int, spelling: str) -> int:
        index = self._remember(text, place, spelling)
        self.order.add(b"", self._block_ids.get(spelling, len(self._block_ids) + index))
        self._indices.setdefault(spelling, index)
        self._lengths.append(len(text) if self.options.byte_level else len(text.decode()))
        return index

    def merge(self, left: int, right: int, mergers: Sequence[_core.Merger]) -> None:
        (merger,) = mergers
        limit = self.options.max_token_length
        # Pairs of two characters are exempt.
        if limit is not None and self._lengths[left] + self._lengths[right] >= max(limit, 3):
            return
        text, place, spelling = self._joined(left, right)
        self.merges.append((self.spellings[left], self.spellings[right]))
        self.enlist(spelling)
        token = self._indices.get(spelling)
        if token is None:
            token = self.register(text, place, spelling)
        elif not self.reuses_tokens:
            raise TokenReused
        merger.merge(left, right, token)

    def capacity(self, room: int, symbols: int) -> int:
        return super().capacity(room + len(self._block_ids), symbols)

    def vocabulary(self) -> Vocabulary:
        vocabulary = super().vocabulary()
        if vocabulary.merges is None:
            return vocabulary
        # A pair that was merged twice keeps its later rank.
        return replace(vocabulary, merges=list(dict.fromkeys(reversed(vocabulary.merges)))[::-1])
