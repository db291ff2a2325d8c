"""Where the trainers of `tokenizers` 0.23 depart from our rules.

Ties go by id, the length limit is exclusive, and a merge whose name is taken reuses that token.
"""

from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.most_frequent import Candidates, first_floor
from isotok.models.bpe.stages import Stage
from isotok.models.bpe.starts import FromAlphabet
from isotok.models.options import Options

_PAIRS_TO_A_CALL = 256


class HuggingFaceBuilder(VocabularyBuilder):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._given_ids = {name: id for id, name in enumerate(options.given_tokens)}

    def register(self, text: bytes, place: int, name: str) -> int:
        """With no text to compare, ties go by the number that stands in for the place."""
        id = self._given_ids.get(name, len(self._given_ids) + len(self.names))
        return super().register(b"", id, name)

    def merges(self) -> list[tuple[str, str]]:
        """A pair that was merged twice keeps its later rank."""
        return list(dict.fromkeys(reversed(super().merges())))[::-1]


class HuggingFaceChooser:
    def __init__(self, stage: Stage, builder: VocabularyBuilder) -> None:
        assert isinstance(stage.start, FromAlphabet)
        self._stage, self._start, self._builder = stage, stage.start, builder
        self._indices = {name: i for i, name in reversed(list(enumerate(builder.names)))}
        self._lengths = [1] * len(builder.names)
        # A merge that makes a given token takes an index, but no room.
        self._capacity = stage.capacity(builder) + len(builder.options.given_tokens)
        merger = self._start.merger(stage.words, self._capacity, builder.options.threads)
        floor = first_floor(merger, stage, builder)
        self._candidates = Candidates(merger, stage.words, stage, builder, floor)
        self._reuses_tokens = False

    def add_tokens(self, most: int) -> bool:
        return all(self._add_best() for _ in range(min(most, _PAIRS_TO_A_CALL)))

    def _add_best(self) -> bool:
        if (best := self._candidates.pop()) is None:
            return False
        left, right, _ = best
        builder, length = self._builder, self._lengths[left] + self._lengths[right]
        limit = builder.options.max_token_length
        if limit is not None and length >= max(limit, 3):  # Pairs of two characters are exempt.
            return True
        name = self._name(left, right)
        builder.pairs += left, right
        if name not in self._indices:
            self._indices[name] = builder.register(b"", 0, name)
            self._lengths.append(length)
            builder.enlist(name)
        elif not self._reuses_tokens:
            self._change_merger()
            return True
        self._candidates.merger.merge(left, right, self._indices[name])
        return True

    def _change_merger(self) -> None:
        """Go on with a merger that can reuse a token, and bring it up to the merges so far.

        It is several times slower, and only a word that holds the prefix or suffix can need it.
        """
        stage, builder = self._stage, self._builder
        del self._candidates
        merger = self._start.unmerged(stage.words, self._capacity, 1, reuses_tokens=True)
        least = builder.options.least_count(stage.words)
        self._candidates = Candidates(merger, stage.words, stage, builder, least)
        self._reuses_tokens = True
        for left, right in zip(builder.pairs[::2], builder.pairs[1::2], strict=True):
            while (best := merger.pop()) and best[:2] != (left, right):
                pass
            merger.merge(left, right, self._indices[self._name(left, right)])

    def _name(self, left: int, right: int) -> str:
        names = self._builder.names
        return names[left] + names[right][len(self._builder.options.prefix) :]
