"""Where the trainers of `tokenizers` 0.23 depart from our rules."""

from collections.abc import Sequence
from dataclasses import replace

from isotok import _core
from isotok.models.bpe.inventory import Inventory
from isotok.models.options import Options, Vocabulary


class HuggingFaceInventory(Inventory):
    """Ties go by id, the length limit is exclusive, and a spelling that is taken is reused."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._block_ids = {token: index for index, token in enumerate(options.block)}
        self._indices: dict[str, int] = {}
        self._lengths: list[int] = []
        self._scratch: int | None = None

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
        existing = self._indices.get(spelling)
        if existing is None:
            merger.merge(left, right, self.register(text, place, spelling))
            return
        if self._scratch is None:
            self._scratch = self.register(text, place, spelling)
        merger.merge(left, right, self._scratch)
        merger.rename(self._scratch, existing)

    def capacity(self, room: int, symbols: int) -> int:
        return super().capacity(room + len(self._block_ids), symbols) + 1

    def vocabulary(self) -> Vocabulary:
        vocabulary = super().vocabulary()
        if vocabulary.merges is None:
            return vocabulary
        # A pair that was merged twice keeps its later rank.
        return replace(vocabulary, merges=list(dict.fromkeys(reversed(vocabulary.merges)))[::-1])
