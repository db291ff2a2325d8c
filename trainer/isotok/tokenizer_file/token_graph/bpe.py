"""In BPE, a token is made of the two that its merge joins."""

import heapq
from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import filterfalse, groupby, pairwise, product
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.common.strings import Strings
from isotok.text.model_formats import build_encoder, encode_words, merged, merges_as_ids
from isotok.tokenizer_file.token_graph.graph import TokenGraph


class _Made(NamedTuple):
    of: dict[int, tuple[int, ...]]
    """What the merges leave of each token's text, short of the token itself."""
    at: dict[int, int]
    """The rank of the merge that gives a token, if its text reaches one."""


class Bpe(TokenGraph, format="BPE"):
    def apply_merges(self, words: Strings) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """As `encode_words`, but by merges alone, even if the model looks whole words up first."""
        file = self.file
        if not file.model.get("ignore_merges"):
            return encode_words(file.encoder, words)
        model = file.model | {"ignore_merges": False}
        return encode_words(build_encoder(model, file.pipeline.byte_level), words)

    def merge_order(self) -> list[str]:
        """The tokens that merges make, in the order of the merge that makes each.

        Converted files list several merges for a token. Only the last merge that fires on the
        token's own text ever makes it, so a rank for each token can stand for the merges.
        """
        results = merged(self.file.model)
        rank_of = {token: rank for rank, token in enumerate(results)}
        for token, runs in Counter(token for token, _ in groupby(results)).items():
            if runs > 1 and (last := self._merged(list(token))[1]):
                rank_of[token] = self._ranks[last]
        return sorted(rank_of, key=rank_of.__getitem__)

    @cached_property
    def _made(self) -> _Made:
        made = _Made({}, {})
        if self.file.model["merges"] and not (self._prefix or self._suffix):
            self._derive_by_encoding(made)
        for id in self.tokens.keys() - made.of.keys():
            self._derive(id, made)
        return made

    @cached_property
    def _ranks(self) -> dict[tuple[str, str], int]:
        return {(a, b): rank for rank, (a, b) in enumerate(self.file.model["merges"])}

    def _derive_by_encoding(self, made: _Made) -> None:
        """Fill in the usual tokens quickly: those that one merge makes and their text reaches."""
        lefts, rights, results = merges_as_ids(self.file.model).astype(np.int64).T
        is_ordinary = np.isin(results, np.fromiter(self._ordinary, np.int64))
        words = Strings.of(map(self._contents.__getitem__, results.tolist()))
        found, first = self.apply_merges(words)
        is_whole = (np.diff(first) == 1) & (np.append(found, 0)[first[:-1]] == results)
        ranks = np.flatnonzero(is_ordinary & is_whole & (np.bincount(results)[results] == 1))
        settled = results[ranks].tolist()
        pairs = zip(lefts[ranks].tolist(), rights[ranks].tolist(), strict=True)
        made.of.update(zip(settled, pairs, strict=True))
        made.at.update(zip(settled, ranks.tolist(), strict=True))

    def _derive(self, id: int, made: _Made) -> None:
        """Fill in one token, by running the merges on its text to see which of them makes it."""
        token = self.tokens[id]
        made.of[id] = ()
        if len(token) == 1:
            return
        for symbols in self._readings(token):
            if len(symbols) == 1:
                return
            parts, last = self._merged(symbols)
            if last and parts == [token]:
                made.of[id] = self.ids[last[0]], self.ids[last[1]]
                made.at[id] = self._ranks[last]
                return
            made.of[id] = tuple(self.ids[s] for s in parts if s != token and s in self.ids)

    def _merged(self, symbols: list[str]) -> tuple[list[str], tuple[str, str] | None]:
        """The symbols that are left after all merges, and the last merge that applied."""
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
        """Each way to split a token into first symbols, since text may look like an affix."""
        prefixes = {self._prefix if token.startswith(self._prefix) else "": 0, "": 0}
        suffixes = {self._suffix if token.endswith(self._suffix) else "": 0, "": 0}
        for prefix, suffix in product(prefixes, suffixes):
            if body := token[len(prefix) : len(token) - len(suffix)]:
                symbols = [prefix + body[0], *(self._prefix + character for character in body[1:])]
                yield [*symbols[:-1], symbols[-1] + suffix]

    def _ranked(self, ids: list[int]) -> list[int]:
        ranks = self._made.at
        reached = sorted(filter(ranks.__contains__, ids), key=ranks.__getitem__)
        return reached + [id for id in ids if id not in ranks]

    def rank(self, id: int) -> tuple[float, int]:
        if id in self._made.at:
            return self._made.at[id], id
        return inf if len(self.body(id)) > 1 else -1, id

    def droppable(self) -> list[int]:
        """The learned tokens, and the single characters that fallback bytes would replace."""
        is_plain = not (self._prefix or self._suffix or self.file.pipeline.byte_level)
        if len(self.file.fallback_bytes) < 256 or not is_plain:
            return self.learned
        # A decoder turns its marks, such as that for a space, back before it joins bytes.
        marks = self._decoder_text
        single = (id for id in sorted(self._ordinary) if len(self.tokens[id]) == 1)
        spare = [id for id in single if not (t := self.tokens[id]).isascii() and t not in marks]
        return self.learned + spare

    def needs(self, id: int) -> tuple[int, ...]:
        return self._made.of[id] if id in self._made.at else ()

    def unreachable(self) -> list[int]:
        if self.file.model.get("ignore_merges"):
            return []
        return list(filterfalse(self._made.at.__contains__, self.learned))

    def replacements(self, id: int, kept: Container[int]) -> list[int]:
        if len(pair := self._made.of[id]) == 2 and id not in kept:
            left, right = pair
            if left in kept and right in kept:  # The usual case, which needs no search.
                return [right, left]
        parts, pending = [], [id]
        while pending:
            if (part := pending.pop()) in kept:
                parts.append(part)
            elif len(self.tokens[part]) == 1:
                pending += (self.ids[FALLBACK_TOKENS[byte]] for byte in self.content(part))
            else:
                pending += self._made.of[part]
        return parts
