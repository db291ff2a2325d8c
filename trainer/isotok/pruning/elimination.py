"""Chooses the tokens that pruning keeps.

Each round drops the token whose loss lengthens the text least, and hands its uses to the tokens
that replace it. A token stays while another is merged from it. Ties drop the lower-ranked token.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Set

from isotok.progress import Advance
from isotok.tokenizer_file.token_graph import TokenGraph


class Elimination:
    """Drops tokens from a vocabulary, given how often the text uses each.

    The `required` tokens stay, and include every token that one of them is merged from.
    """

    def __init__(self, graph: TokenGraph, uses: Mapping[int, int], required: Set[int]) -> None:
        self._graph = graph
        self.kept = dict(uses)
        """The uses of each token that is left."""
        self._order = sorted(set(graph.droppable()) - required, key=graph.rank)[::-1]
        self._places = {id: place for place, id in enumerate(self._order)}
        self._needed_by = Counter(part for id in self._order for part in graph.needs(id))
        self._costs: dict[int, int] = {}
        self._priced_with: dict[int, set[int]] = defaultdict(set)
        self._queue: list[tuple[int, int]] = []

    def shrink(self, size: int, advance: Advance) -> None:
        """Drop tokens until `size` are left. Unreachable ones all go, even if that leaves fewer."""
        for id in reversed(self._graph.unreachable()):
            self._drop(id)
            advance(1)
        for id in self._order:
            self._price(id)
        while len(self.kept) > size:
            cost, place = heapq.heappop(self._queue)
            if (id := self._order[place]) in self.kept and self._costs[id] == cost:
                for changed in self._drop(id):
                    self._price(changed)
                advance(1)

    def _drop(self, id: int) -> set[int]:
        """Drop a token, and return the tokens whose cost may have changed."""
        uses = self.kept.pop(id)
        heirs = self._graph.replacements(id, self.kept) if uses else []
        for heir in heirs:
            self.kept[heir] += uses
        self._needed_by.subtract(self._graph.needs(id))
        return {*heirs, *self._graph.needs(id), *self._priced_with.pop(id, ())}

    def _price(self, id: int) -> None:
        """Queue a token that may be dropped, at the number of tokens that the text would gain."""
        if id not in self.kept or id not in self._places or self._needed_by[id]:
            return
        uses = self.kept.pop(id)
        parts = self._graph.replacements(id, self.kept) if uses else []
        self.kept[id] = uses
        for part in parts:
            self._priced_with[part].add(id)
        self._costs[id] = uses * max(len(parts) - 1, 0)
        heapq.heappush(self._queue, (self._costs[id], self._places[id]))
