"""In Unigram, a dropped token is replaced by the best split of its text."""

from collections.abc import Container
from functools import cached_property

import numpy as np

from isotok._core import Resegmenter
from isotok.common.strings import Strings
from isotok.text.model_formats import encode_words
from isotok.tokenizer_file.token_graph.graph import TokenGraph


class Unigram(TokenGraph, format="Unigram"):
    def _ranked(self, ids: list[int]) -> list[int]:
        """The learned tokens by score. A token with a character that has no token is left out."""
        characters = {token for token in self.ids if len(token) == 1}
        return sorted((id for id in ids if characters.issuperset(self.tokens[id])), key=self.rank)

    def rank(self, id: int) -> tuple[float, int]:
        return -self.file.model["vocab"][id][1], id

    def unreachable(self) -> list[int]:
        words = Strings.of(map(self.content, self.learned))
        ids, first = encode_words(self.file.encoder, words)
        firsts = np.append(ids, 0)[first[:-1]].tolist()
        return [id for id, found in zip(self.learned, firsts, strict=True) if found != id]

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        return self._resegmenter.split(self.tokens[id], kept)

    @cached_property
    def _resegmenter(self) -> Resegmenter:
        vocab = self.file.model["vocab"]
        scores = np.array([score for _, score in vocab], np.float64)
        return Resegmenter(Strings.of(token for token, _ in vocab), scores)
