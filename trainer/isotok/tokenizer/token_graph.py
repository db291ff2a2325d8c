"""How a model makes each of its tokens, and what would take a token's place if it went."""

from __future__ import annotations

import heapq
import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Set
from functools import cached_property
from itertools import chain, compress, pairwise, product
from math import inf

import numpy as np

from isotok.byte_level import FALLBACK_TOKENS, unspell
from isotok.config.field_types import MAX_VOCAB_SIZE
from isotok.errors import InputError
from isotok.models.formats import build_encoder
from isotok.strings import Strings
from isotok.tokenizer.tokenizer import Tokenizer
from isotok.tokenizer_file import TokenizerFile

SPACE_MARK = "▁"


class TokenGraph(ABC):
    """One subclass for each model. `eval` and `prune` both ask it what a token is made of."""

    def __init__(self, tokenizer: TokenizerFile) -> None:
        self.file = tokenizer
        self.ids, self.tokens = tokenizer.ids, tokenizer.tokens
        self._prefix, self._suffix = tokenizer.prefix, tokenizer.suffix
        if (highest := tokenizer.size - 1) >= MAX_VOCAB_SIZE:
            raise InputError(
                f"The token {self.tokens[highest]!r} has id {highest}, and ids here must be below "
                f"{MAX_VOCAB_SIZE}. Number the tokens densely."
            )
        self._given = [id for id in tokenizer.given_ids if id in self.tokens]
        self._ordinary = self.tokens.keys() - tokenizer.given_ids - tokenizer.fallback_bytes.keys()

    @staticmethod
    def of(tokenizer: Tokenizer) -> TokenGraph:
        return _BY_MODEL[tokenizer.parsed.format](tokenizer.parsed)

    def body(self, id: int) -> str:
        """A token without the prefix or suffix that marks its place in a word."""
        token = self.tokens[id].removeprefix(self._prefix) or self.tokens[id]
        return token.removesuffix(self._suffix) or token

    def content(self, id: int) -> bytes:
        """The part of a word that a token stands for."""
        return self._contents[id]

    @cached_property
    def _contents(self) -> dict[int, bytes]:
        has_marks = self._prefix or self._suffix
        bodies = map(self.body, self.tokens) if has_marks else self.tokens.values()
        if self.file.pipeline.byte_level:
            raw = [unspell(body) or body.encode() for body in bodies]
        else:
            raw = list(map(str.encode, bodies))
        contents = dict(zip(self.tokens, raw, strict=True))
        contents.update({id: self.tokens[id].encode() for id in self._given})
        return contents | {id: bytes([byte]) for id, byte in self.file.fallback_bytes.items()}

    def meaning(self, id: int) -> bytes:
        """As `content`, but with ▁ turned back into the space that it stands for."""
        return self.meanings[id]

    @cached_property
    def meanings(self) -> dict[int, bytes]:
        if SPACE_MARK not in self._decoder_text:
            return self._contents
        mark = SPACE_MARK.encode()
        spaced = {id: raw.replace(mark, b" ") for id, raw in self._contents.items()}
        return spaced | {id: self._contents[id] for id in self._given}

    @cached_property
    def _decoder_text(self) -> str:
        return json.dumps(self.file.document["decoder"], ensure_ascii=False)

    @cached_property
    def learned(self) -> list[int]:
        """The tokens made of other tokens, by rank: a smaller model would lack the last ones."""
        return sorted(filter(self._has_parts, self._ordinary), key=self.rank)

    def _has_parts(self, id: int) -> bool:
        return len(self.body(id)) > 1

    def droppable(self) -> list[int]:
        """The tokens whose text other tokens could encode."""
        return self.learned

    def rank(self, id: int) -> tuple[float, int]:
        """Sorts tokens from the model's first choice to its last."""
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


class Bpe(TokenGraph):
    def __init__(self, tokenizer: TokenizerFile) -> None:
        super().__init__(tokenizer)
        self._ranks = {(a, b): rank for rank, (a, b) in enumerate(self.file.model["merges"])}
        self._made_of: dict[int, tuple[int, ...]] = {}
        self._made_at: dict[int, float] = {}
        if self._ranks and not (self._prefix or self._suffix):
            self._derive_by_encoding()
        for id in self.tokens:
            if id not in self._made_of:
                self._derive(id)

    def _derive_by_encoding(self) -> None:
        """Settle the usual token natively: one merge gives it, and so does encoding its text."""
        file, id_of = self.file, self.ids.__getitem__
        made = np.fromiter(map(id_of, map("".join, self._ranks)), np.int64)
        is_ordinary = np.isin(made, np.fromiter(self._ordinary, np.int64))
        encoder = file.encoder
        if file.model.get("ignore_merges"):
            encoder = build_encoder(file.model | {"ignore_merges": False}, file.pipeline.byte_level)
        words = Strings.of(map(self._contents.__getitem__, made.tolist()))
        found, first = encoder.encode(words, np.full(len(words), -1, np.int32), None)
        is_whole = (np.diff(first) == 1) & (np.append(found, 0)[first[:-1]] == made)
        is_settled = (is_ordinary & is_whole & (np.bincount(made)[made] == 1)).tolist()
        settled, parts = made[is_settled].tolist(), map(id_of, chain.from_iterable(self._ranks))
        pairs = compress(zip(parts, parts, strict=True), is_settled)
        self._made_of.update(zip(settled, pairs, strict=True))
        self._made_at.update(zip(settled, compress(self._ranks.values(), is_settled), strict=True))

    def _derive(self, id: int) -> None:
        """Several merges may give one token. Only the one that fires on its own text ever does."""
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
        symbols = [*symbols, ""]  # An empty symbol is the neighbour of both ends.
        while queue:
            rank, at = heapq.heappop(queue)
            pair = symbols[at], symbols[after[at]]
            if ranks.get(pair) != rank:
                continue
            last = pair
            symbols[at], symbols[after[at]] = pair[0] + pair[1][len(self._prefix) :], ""
            after[at] = after[after[at]]
            before[after[at]] = at
            for left, right in ((before[at], at), (at, after[at])):
                if (pair := (symbols[left], symbols[right])) in ranks:
                    heapq.heappush(queue, (ranks[pair], left))
        return list(filter(None, symbols)), last

    def _readings(self, token: str) -> Iterator[list[str]]:
        """The symbols that a token starts from. Text can look like a prefix or a suffix."""
        prefixes = {self._prefix if token.startswith(self._prefix) else "": 0, "": 0}
        suffixes = {self._suffix if token.endswith(self._suffix) else "": 0, "": 0}
        for prefix, suffix in product(prefixes, suffixes):
            if body := token[len(prefix) : len(token) - len(suffix)]:
                symbols = [prefix + body[0], *(self._prefix + character for character in body[1:])]
                yield [*symbols[:-1], symbols[-1] + suffix]

    def rank(self, id: int) -> tuple[float, int]:
        if id in self._made_at:
            return self._made_at[id], id
        return inf if len(self.body(id)) > 1 else -1, id

    def droppable(self) -> list[int]:
        return self.learned + self._spare_characters()

    def _spare_characters(self) -> list[int]:
        """The single characters that fallback bytes would replace."""
        is_plain = not (self._prefix or self._suffix or self.file.pipeline.byte_level)
        if len(self.file.fallback_bytes) < 256 or not is_plain:
            return []
        # A decoder turns its marks, such as that for a space, back before it joins bytes.
        marks = self._decoder_text
        single = (id for id in sorted(self._ordinary) if len(self.tokens[id]) == 1)
        return [id for id in single if not (t := self.tokens[id]).isascii() and t not in marks]

    def needs(self, id: int) -> tuple[int, ...]:
        return self._made_of[id] if id in self._made_at else ()

    def unreachable(self) -> list[int]:
        if self.file.model.get("ignore_merges"):
            return []
        return [id for id in self.learned if id not in self._made_at]

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        parts, pending = [], [id]
        while pending:
            if (part := pending.pop()) in kept:
                parts.append(part)
            elif len(self.tokens[part]) == 1:
                pending += (self.ids[FALLBACK_TOKENS[byte]] for byte in self.content(part))
            else:
                pending += self._made_of[part]
        return parts


class Unigram(TokenGraph):
    def _has_parts(self, id: int) -> bool:
        """A token that holds a character with no token of its own counts as alphabet."""
        return super()._has_parts(id) and all(map(self.ids.__contains__, self.tokens[id]))

    def rank(self, id: int) -> tuple[float, int]:
        return -self.file.model["vocab"][id][1], id

    def unreachable(self) -> list[int]:
        words = Strings.of(map(self.content, self.learned))
        ids, first = self.file.encoder.encode(words, np.full(len(words), -1, np.int32), None)
        firsts = np.append(ids, 0)[first[:-1]].tolist()
        return [id for id, found in zip(self.learned, firsts, strict=True) if found != id]

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        token, vocab, id_of = self.tokens[id], self.file.model["vocab"], self.ids.get
        scores, cuts = [0.0], [list[int]()]
        for stop in range(1, len(token) + 1):
            best, cut = -inf, cuts[-1]
            for start in range(stop):
                part = id_of(token[start:stop], -1)
                if part in kept and part < len(vocab) and scores[start] + vocab[part][1] > best:
                    best, cut = scores[start] + vocab[part][1], [*cuts[start], part]
            scores.append(scores[-1] if best == -inf else best)
            cuts.append(cut)
        return cuts[-1]


class WordLevel(TokenGraph):
    """Words are looked up whole, so a token is unreachable if the pipeline never gives its word."""

    def unreachable(self) -> list[int]:
        return self._unreachable

    def unreachable_among(self, ids: Set[int]) -> set[int]:
        """Each token takes a run of the pipeline, so no others are tried."""
        return {id for id in self.learned if id in ids and not self._ends_a_word(id)}

    @cached_property
    def _unreachable(self) -> list[int]:
        return [id for id in self.learned if not self._ends_a_word(id)]

    def _ends_a_word(self, id: int) -> bool:
        raw = self.content(id)
        text = raw.decode(errors="replace")
        if "\ufffd" in text:
            return True  # Part of a character cannot be tried alone.
        continues = bool(self._prefix) and self.tokens[id].startswith(self._prefix)
        for context in (text[0], "a", " ") if continues else ("", " "):
            for word in self.file.pipeline.words(context + text):
                if word == raw or (continues and word.endswith(raw)):
                    return True
        return False

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        return [self.ids[self.file.unknown]] if self.file.unknown in self.ids else []


class WordPiece(WordLevel):
    def droppable(self) -> list[int]:
        """A token that single characters cannot spell stays, or its words would be unknown."""
        unreachable = set(self.unreachable())
        return [id for id in self.learned if id in unreachable or self._can_be_spelled(id)]

    def _can_be_spelled(self, id: int) -> bool:
        body = self.body(id)
        first = self.tokens[id].removesuffix(body) + body[0]
        return first in self.ids and all(self._prefix + unit in self.ids for unit in body[1:])

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        parts: list[int] = []
        rest = self.body(id)
        prefix = self.tokens[id].removesuffix(rest)
        while rest:
            for stop in range(len(rest), 0, -1):
                if (part := self.ids.get(prefix + rest[:stop], -1)) in kept:
                    break
            else:
                return super().replacements(id, kept)
            parts.append(part)
            prefix, rest = self._prefix, rest[stop:]
        return parts


_BY_MODEL: dict[str, type[TokenGraph]] = {
    "BPE": Bpe,
    "Unigram": Unigram,
    "WordLevel": WordLevel,
    "WordPiece": WordPiece,
}
