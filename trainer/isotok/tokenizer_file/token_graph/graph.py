"""What the token graphs of all models share."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Set
from functools import cached_property
from typing import ClassVar

from isotok.errors import InputError
from isotok.text.model_formats import MAX_VOCAB_SIZE
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.spellings import unspell_all

SPACE_MARK = "▁"


class TokenGraph(ABC):
    """What each token of a model is made of. `eval`, `prune` and the exports all ask it."""

    _by_format: ClassVar[dict[str, type[TokenGraph]]] = {}

    def __init_subclass__(cls, format: str) -> None:
        cls._by_format[format] = cls

    def __init__(self, tokenizer: TokenizerFile) -> None:
        self.file = tokenizer
        self.ids, self.tokens = tokenizer.ids, tokenizer.tokens
        self._prefix, self._suffix = tokenizer.prefix, tokenizer.suffix
        self._ordinary = self.tokens.keys() - tokenizer.given_ids - tokenizer.fallback_bytes.keys()

    @staticmethod
    def of(tokenizer: TokenizerFile) -> TokenGraph:
        """The graph of a tokenizer's model. Ids are limited: callers keep arrays by id."""
        if (highest := tokenizer.size - 1) >= MAX_VOCAB_SIZE:
            raise InputError(
                f"The token {tokenizer.tokens[highest]!r} has id {highest}, and ids here must "
                f"be below {MAX_VOCAB_SIZE}. Number the tokens densely."
            )
        return TokenGraph._by_format[tokenizer.format](tokenizer)

    def body(self, id: int) -> str:
        """A token without the prefix or suffix that marks its place in a word."""
        token = self.tokens[id].removeprefix(self._prefix) or self.tokens[id]
        return token.removesuffix(self._suffix) or token

    @cached_property
    def _bodies(self) -> list[str]:
        has_marks = self._prefix or self._suffix
        return list(map(self.body, self.tokens) if has_marks else self.tokens.values())

    def content(self, id: int) -> bytes:
        """The part of a word that a token stands for."""
        return self._contents[id]

    @cached_property
    def _contents(self) -> dict[int, bytes]:
        is_spelled = self.file.pipeline.byte_level
        raw = unspell_all(self._bodies) if is_spelled else map(str.encode, self._bodies)
        contents = dict(zip(self.tokens, raw, strict=True))
        contents.update({id: self.tokens[id].encode() for id in self.file.given_ids})
        return contents | {id: bytes([byte]) for id, byte in self.file.fallback_bytes.items()}

    @cached_property
    def meanings(self) -> dict[int, bytes]:
        """The `content` of each id, with ▁ turned back into the space that it stands for."""
        if SPACE_MARK not in self._decoder_text:
            return self._contents
        mark = SPACE_MARK.encode()
        spaced = {id: raw.replace(mark, b" ") for id, raw in self._contents.items()}
        return spaced | {id: self._contents[id] for id in self.file.given_ids}

    @cached_property
    def _decoder_text(self) -> str:
        return json.dumps(self.file.document["decoder"], ensure_ascii=False)

    @cached_property
    def learned(self) -> list[int]:
        """The tokens made of other tokens, by rank: a smaller model would lack the last ones."""
        bodies = zip(self.tokens, self._bodies, strict=True)
        return self._ranked([id for id, body in bodies if len(body) > 1 and id in self._ordinary])

    def _ranked(self, ids: list[int]) -> list[int]:
        """The learned tokens among `ids`, by rank. `ids` ascend, and omit single characters."""
        return ids

    def droppable(self) -> list[int]:
        """The tokens whose text other tokens could encode."""
        return self.learned

    def rank(self, id: int) -> tuple[float, int]:
        """A key that sorts tokens from the model's first choice to its last."""
        return 0, id

    def needs(self, id: int) -> tuple[int, ...]:
        """The tokens without which this one cannot be made."""
        return ()

    @abstractmethod
    def unreachable(self) -> list[int]:
        """The learned tokens that the model does not give for their own text."""

    def unreachable_among(self, ids: Set[int]) -> set[int]:
        return set(self.unreachable()) & ids if ids else set()

    @abstractmethod
    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        """The kept tokens that would encode the text of a dropped one."""
