"""The token graphs of WordLevel and WordPiece, which look up a word or its longest prefix."""

from collections.abc import Container, Set
from functools import cached_property

from isotok.common.strings import Strings
from isotok.text.steps import Pieces, run
from isotok.tokenizer_file.token_graph.graph import TokenGraph


class WordLevel(TokenGraph, format="WordLevel"):
    """Words are looked up whole, so a token is unreachable if the pipeline never gives its word."""

    def unreachable(self) -> list[int]:
        return self._unreachable

    def unreachable_among(self, ids: Set[int]) -> set[int]:
        """The `ids` whose text the pipeline never leaves whole, alone or after a character."""
        unreachable: set[int] = set()
        trials: list[tuple[int, bool, str]] = []
        for id in filter(ids.__contains__, self.learned):
            text = self.content(id).decode(errors="replace")
            if "\ufffd" not in text:  # Part of a character cannot be tried alone.
                continues = bool(self._prefix) and self.tokens[id].startswith(self._prefix)
                contexts = (text[0], "a", " ") if continues else ("", " ")
                trials += ((id, continues, context + text) for context in contexts)
                unreachable.add(id)
        texts = Strings.of(text for *_, text in trials)
        pieces = run(self.file.pipeline.steps(), Pieces.of(texts, aligned=True))
        is_word = ~pieces.is_token
        words = zip(pieces.rows[is_word].tolist(), pieces.texts.filter(is_word), strict=True)
        for row, word in words:
            id, continues, _ = trials[row]
            if word.endswith(self.content(id)) if continues else word == self.content(id):
                unreachable.discard(id)
        return unreachable

    @cached_property
    def _unreachable(self) -> list[int]:
        return list(filter(self.unreachable_among(self.tokens.keys()).__contains__, self.learned))

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        return [self.ids[self.file.unknown]] if self.file.unknown in self.ids else []


class WordPiece(WordLevel, format="WordPiece"):
    def droppable(self) -> list[int]:
        """The tokens that single characters can spell, and those that are never used."""
        unreachable = set(self.unreachable())
        return [id for id in self.learned if id in unreachable or self._can_be_spelled(id)]

    def _can_be_spelled(self, id: int) -> bool:
        body = self.body(id)
        first = self.tokens[id].removesuffix(body) + body[0]
        return first in self.ids and all(self._prefix + unit in self.ids for unit in body[1:])

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        parts: list[int] = []
        rest = self.body(id)
        prefix, id_of = self.tokens[id].removesuffix(rest), self.ids.get
        while rest:
            for stop in range(len(rest), 0, -1):
                if (part := id_of(prefix + rest[:stop])) is not None and part in kept:
                    break
            else:
                return super().replacements(id, kept)
            parts.append(part)
            prefix, rest = self._prefix, rest[stop:]
        return parts
