"""How a model makes each of its tokens, and what would take a token's place if it went."""

from __future__ import annotations

import heapq
import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import pairwise, product
from math import inf

import numpy as np

from isotok.byte_level import FALLBACK_TOKENS, unspell
from isotok.config.field_types import MAX_VOCAB_SIZE
from isotok.errors import InputError
from isotok.strings import Strings
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.loaded import Loaded
from isotok.tokenizer_file.templates import tokens_used

SPACE_MARK = "▁"


class Anatomy(ABC):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._loaded = Loaded(tokenizer.files)
        self.model = self._loaded.document["model"]
        lexicon = self._loaded.lexicon
        self.ids, self.tokens = lexicon.ids, dict(sorted(lexicon.tokens.items()))
        if (highest := max(self.tokens, default=0)) >= MAX_VOCAB_SIZE:
            raise InputError(
                f"The token {self.tokens[highest]!r} has id {highest}, and ids here must be below "
                f"{MAX_VOCAB_SIZE}. Number the tokens densely."
            )
        self.byte_level = self._loaded.pipeline.byte_level
        self.prefix: str = self.model.get("continuing_subword_prefix") or ""
        self.suffix: str = self.model.get("end_of_word_suffix") or ""
        self.unknown = self.ids.get(lexicon.unknown or "")

        named = (*tokens_used(self._loaded.spec("post_processor")), *self._loaded.roles.values())
        self.block = {*lexicon.added.values(), *(self.ids[t] for t in named if t in self.ids)}
        """The tokens that were given, not learned."""
        fallback = enumerate(FALLBACK_TOKENS if self.model.get("byte_fallback") else ())
        self.fallback = {self.ids[token]: byte for byte, token in fallback if token in self.ids}
        self.ordinary = [i for i in self.tokens if i not in self.block and i not in self.fallback]

    @staticmethod
    def of(tokenizer: Tokenizer) -> Anatomy:
        return _KINDS[tokenizer.document["model"]["type"]](tokenizer)

    def body(self, id: int) -> str:
        """An ordinary token's spelling, less the marks of its place in a word."""
        token = self.tokens[id].removeprefix(self.prefix) or self.tokens[id]
        return token.removesuffix(self.suffix) or token

    def content(self, id: int) -> bytes:
        """The part of a word that a token stands for."""
        if id in self.fallback:
            return bytes([self.fallback[id]])
        if id in self.block:
            return self.tokens[id].encode()
        return (self.byte_level and unspell(self.body(id))) or self.body(id).encode()

    def meaning(self, id: int) -> bytes:
        """The same, with the mark that stands for a space turned back."""
        is_marked = SPACE_MARK in self._decoder_text and id not in self.block
        return (
            self.content(id).replace(SPACE_MARK.encode(), b" ") if is_marked else self.content(id)
        )

    @cached_property
    def _decoder_text(self) -> str:
        return json.dumps(self._loaded.spec("decoder"), ensure_ascii=False)

    @cached_property
    def learned(self) -> list[int]:
        """The ordinary tokens outside the alphabet. Those that a smaller model lacks come last."""
        return sorted(filter(self._has_parts, self.ordinary), key=self.rank)

    def _has_parts(self, id: int) -> bool:
        return len(self.body(id)) > 1

    def spare_characters(self) -> list[int]:
        """The part of the alphabet that can go with no text lost."""
        return []

    def rank(self, id: int) -> tuple[float, int]:
        return 0, id

    def needs(self, id: int) -> tuple[int, ...]:
        """The tokens without which this one cannot be made."""
        return ()

    @abstractmethod
    def unreachable(self) -> list[int]:
        """The learned tokens that the model does not give for their own text."""

    @abstractmethod
    def parts(self, id: int, kept: Container[int]) -> list[int]:
        """What a model of only the kept tokens makes of a token that is not one of them."""


class Bpe(Anatomy):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self._ranks = {(a, b): rank for rank, (a, b) in enumerate(self.model["merges"])}
        self._made_of: dict[int, tuple[int, ...]] = {}
        self._made_at: dict[int, float] = {}
        for id in self.tokens:
            self._derive(id)

    def _derive(self, id: int) -> None:
        """Several merges may spell a token. In any word, only the one that does so alone fires."""
        token = self.tokens[id]
        self._made_of[id] = ()
        for symbols in self._readings(token):
            if len(symbols) == 1:
                return
            merged, last = self._merged(symbols)
            if last and merged == [token]:
                self._made_of[id] = self.ids[last[0]], self.ids[last[1]]
                self._made_at[id] = self._ranks[last]
                return
            self._made_of[id] = tuple(self.ids[s] for s in merged if s != token and s in self.ids)

    def _merged(self, symbols: list[str]) -> tuple[list[str], tuple[str, str] | None]:
        """What the merges leave of a word, and the last that fired."""
        ranks, last = self._ranks, None
        after, before = list(range(1, len(symbols) + 2)), list(range(-1, len(symbols)))
        queue = sorted((ranks[p], at) for at, p in enumerate(pairwise(symbols)) if p in ranks)
        symbols = [*symbols, ""]  # is the neighbour of both ends
        while queue:
            rank, at = heapq.heappop(queue)
            pair = symbols[at], symbols[after[at]]
            if ranks.get(pair) != rank:
                continue
            last = pair
            symbols[at], symbols[after[at]] = pair[0] + pair[1][len(self.prefix) :], ""
            after[at] = after[after[at]]
            before[after[at]] = at
            for left, right in ((before[at], at), (at, after[at])):
                if (pair := (symbols[left], symbols[right])) in ranks:
                    heapq.heappush(queue, (ranks[pair], left))
        return list(filter(None, symbols)), last

    def _readings(self, token: str) -> Iterator[list[str]]:
        """The symbols that a token starts from. Text can look like a prefix or a suffix."""
        prefixes = {self.prefix if token.startswith(self.prefix) else "": 0, "": 0}
        suffixes = {self.suffix if token.endswith(self.suffix) else "": 0, "": 0}
        for prefix, suffix in product(prefixes, suffixes):
            if body := token[len(prefix) : len(token) - len(suffix)]:
                symbols = [prefix + body[0], *(self.prefix + character for character in body[1:])]
                yield [*symbols[:-1], symbols[-1] + suffix]

    def rank(self, id: int) -> tuple[float, int]:
        return self._made_at.get(id, inf if len(self.body(id)) > 1 else -1), id

    def spare_characters(self) -> list[int]:
        if len(self.fallback) < 256 or self.prefix or self.suffix or self.byte_level:
            return []
        # A decoder turns its marks, such as that for a space, back before it joins bytes.
        marks = self._decoder_text
        single = (id for id in self.ordinary if len(self.tokens[id]) == 1)
        return [id for id in single if not (t := self.tokens[id]).isascii() and t not in marks]

    def needs(self, id: int) -> tuple[int, ...]:
        return self._made_of[id] if id in self._made_at else ()

    def unreachable(self) -> list[int]:
        if self.model.get("ignore_merges"):
            return []
        return [id for id in self.learned if id not in self._made_at]

    def parts(self, id: int, kept: Container[int]) -> list[int]:
        parts, pending = [], [id]
        while pending:
            if (part := pending.pop()) in kept:
                parts.append(part)
            elif len(self.tokens[part]) == 1:
                pending += (self.ids[FALLBACK_TOKENS[byte]] for byte in self.content(part))
            else:
                pending += self._made_of[part]
        return parts


class Unigram(Anatomy):
    def _has_parts(self, id: int) -> bool:
        """A piece may hold a character that is no piece itself. Then it counts as alphabet."""
        return super()._has_parts(id) and all(map(self.ids.__contains__, self.tokens[id]))

    def rank(self, id: int) -> tuple[float, int]:
        return -self.model["vocab"][id][1], id

    def unreachable(self) -> list[int]:
        words = Strings.of(map(self.content, self.learned))
        ids, first = self._loaded.encoder.encode(words, np.full(len(words), -1, np.int32), None)
        firsts = np.append(ids, 0)[first[:-1]].tolist()
        return [id for id, found in zip(self.learned, firsts, strict=True) if found != id]

    def parts(self, id: int, kept: Container[int]) -> list[int]:
        token, vocab = self.tokens[id], self.model["vocab"]
        best: list[tuple[float, list[int]]] = [(0, [])]
        for stop in range(1, len(token) + 1):
            options = [
                (best[start][0] + vocab[part][1], [*best[start][1], part])
                for start in range(stop)
                if (part := self.ids.get(token[start:stop], -1)) in kept and part < len(vocab)
            ]
            best.append(max(options, key=lambda option: option[0], default=best[-1]))
        return best[-1][1]


class WordLevel(Anatomy):
    """It has every token that is a word, so it is the pipeline that may rule one out."""

    def unreachable(self) -> list[int]:
        return [id for id in self.learned if not self._ends_a_word(id)]

    def _ends_a_word(self, id: int) -> bool:
        raw = self.content(id)
        text = raw.decode(errors="replace")
        if "\ufffd" in text:
            return True  # Part of a character cannot be tried alone.
        continues = bool(self.prefix) and self.tokens[id].startswith(self.prefix)
        for context in (text[0], "a", " ") if continues else ("", " "):
            for word in self._loaded.pipeline.words(context + text):
                if word == raw or (continues and word.endswith(raw)):
                    return True
        return False

    def parts(self, id: int, kept: Container[int]) -> list[int]:
        return [] if self.unknown is None else [self.unknown]


class WordPiece(WordLevel):
    def parts(self, id: int, kept: Container[int]) -> list[int]:
        parts: list[int] = []
        rest = self.body(id)
        prefix = self.tokens[id].removesuffix(rest)
        while rest:
            for stop in range(len(rest), 0, -1):
                if (part := self.ids.get(prefix + rest[:stop], -1)) in kept:
                    break
            else:
                return super().parts(id, kept)
            parts.append(part)
            prefix, rest = self.prefix, rest[stop:]
        return parts


_KINDS: dict[str, type[Anatomy]] = {
    "BPE": Bpe,
    "Unigram": Unigram,
    "WordLevel": WordLevel,
    "WordPiece": WordPiece,
}
