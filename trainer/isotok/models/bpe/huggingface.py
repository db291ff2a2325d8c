"""BPE as the trainers of `tokenizers` 0.23 learn it, where they differ from isotok's rules.

Ties go by id, the length limit is exclusive, and a merge whose name is taken reuses that token.
"""

from collections.abc import Iterable

from isotok import _core
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.most_frequent import Candidates, candidates_of
from isotok.models.bpe.stages import Stage
from isotok.models.options import Options

_PAIRS_TO_A_CALL = 256


class HuggingFaceBuilder(VocabularyBuilder):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._given_ids = {name: id for id, name in enumerate(options.given_tokens)}
        self._indices: dict[str, int] = {}
        self.lengths: list[int] = []
        """The length of each token in characters, by its index."""
        self.has_reused = False

    def register(self, text: bytes, place: int, name: str) -> int:
        """Give a token an index. Ties go by id, so the id stands in for its place and text."""
        id = self._given_ids.get(name, len(self._given_ids) + len(self.names))
        self._indices.setdefault(name, len(self.names))
        self.lengths.append(1)
        return super().register(b"", id, name)

    def merge(self, left: int, right: int, mergers: Iterable[_core.Merger]) -> None:
        self.pairs += left, right
        if (name := self._name(left, right)) in self._indices:
            self.has_reused = True
        else:
            self.lengths[self.register(b"", 0, name)] = self.lengths[left] + self.lengths[right]
            self.enlist(name)
        for merger in mergers:
            merger.merge(left, right, self._indices[name])

    def result_of(self, left: int, right: int) -> int | None:
        """The index of the token that the pair makes, if there is one already."""
        return self._indices.get(self._name(left, right))

    def merges(self) -> list[tuple[str, str]]:
        """The merges by name. A pair that was merged twice keeps its later rank."""
        return list(dict.fromkeys(reversed(super().merges())))[::-1]

    def _name(self, left: int, right: int) -> str:
        return self.names[left] + self.names[right][len(self.options.prefix) :]


class HuggingFaceChooser:
    """Chooses the most frequent pair, even if the token that it makes already exists."""

    def __init__(self, stage: Stage, builder: VocabularyBuilder) -> None:
        assert isinstance(builder, HuggingFaceBuilder)
        self._stage, self._builder = stage, builder
        if builder.has_reused:
            self._candidates = self._reusing_candidates()
        else:
            self._candidates = candidates_of(stage, builder)

    def add_tokens(self, most: int) -> bool:
        return all(self._add_best() for _ in range(min(most, _PAIRS_TO_A_CALL)))

    def _add_best(self) -> bool:
        if (best := self._candidates.pop()) is None:
            return False
        (left, right, _), builder = best, self._builder
        limit, length = builder.options.max_token_length, builder.lengths
        # Pairs of two characters are exempt from the limit.
        if limit is not None and length[left] + length[right] >= max(limit, 3):
            return True
        if builder.has_reused or builder.result_of(left, right) is None:
            builder.merge(left, right, [self._candidates.merger])
        else:
            builder.merge(left, right, ())
            del self._candidates
            self._candidates = self._reusing_candidates()
        return True

    def _reusing_candidates(self) -> Candidates:
        """Candidates from a merger that can reuse a token, with the merges so far applied.

        That merger is several times slower. Only a word that holds the prefix or the suffix as text
        can make it necessary.
        """
        stage, builder = self._stage, self._builder
        merger = stage.merger(stage.words, builder, is_alone=False, reuses_tokens=True)
        least = builder.options.least_count(stage.words)
        candidates = Candidates(merger, stage, builder, [least], {})
        for left, right in zip(builder.pairs[::2], builder.pairs[1::2], strict=True):
            while (best := merger.pop()) and best[:2] != (left, right):
                pass
            token = builder.result_of(left, right)
            assert token is not None
            merger.merge(left, right, token)
        return candidates
