"""The usual chooser: the most frequent pair comes next."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from isotok import _core
from isotok.models import alphabet
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.stages import Stage
from isotok.models.private import is_public
from isotok.models.tables import LocalTable, Table

_PAIRS_TO_A_CALL = 1024
# With n = 32,768 tokens learned from text of t symbols, the last pair merged counted t / (30 n) on
# prose and t / (110 n) on code. A floor that proves too high costs time, never the result.
_FLOOR_DIVISOR = 160
_FLOOR_STEP = 8
# With n merges left, the pair at rank n counts about as much as the last pair will. On `prose`,
# `code` and `web`, the pair at rank 1.5 n always counted less.
_PAIRS_TO_A_MERGE = 1.6
_EARLY_FLOOR_DIVISOR = 4000
_LARGE_TABLE = 2**26
_FEW_TOKENS = 300
# After one merge for each 1,024 bytes of distinct words, a merge has about a hundred positions.
_BYTES_TO_AN_EARLY_MERGE = 1024
_REPEATED = 2  # Most pairs occur only once. They are not indexed until no other pair is left.


class MostFrequent:
    def __init__(self, stage: Stage, builder: VocabularyBuilder) -> None:
        self._candidates = candidates_of(stage, builder)
        self._builder = builder
        self._has_rules = any(rule is not is_public for rule in stage.rules)

    def add_tokens(self, most: int) -> bool:
        candidates, builder = self._candidates, self._builder
        # The last token comes alone, so that its count is seen.
        if self._has_rules or builder.missing or most == 1:
            return candidates.add_best()
        # Python has nothing to decide, and a call for each merge would take longer than the merge.
        # `merge_best` stops before a token that may be private, and `add_best` then judges it.
        most = candidates.prepare(min(most - 1, _PAIRS_TO_A_CALL))
        candidates.raise_floor()
        pairs, names = candidates.merger.merge_best(builder.tokens, most)
        builder.record(pairs, names)
        return bool(names) or candidates.add_best()


class Handover(NamedTuple):
    """The change from merging in rounds on all threads to recounting, which suits small merges."""

    tokens: int
    """How many tokens have an index when the change is made."""
    merger: Callable[[], _core.Merger]
    floor: int


class Candidates:
    """The tokens that one word table could add: its pairs, and characters that a base lacks.

    To save memory, only the pairs whose count reaches a floor are indexed. The floor rises as
    fewer merges are left. When the indexed pairs run out, the table is indexed again with the next
    of `floors`, and after the last with ever lower floors.
    """

    def __init__(
        self,
        merger: _core.Merger,
        stage: Stage,
        builder: VocabularyBuilder,
        floors: Sequence[int],
        characters: dict[str, int],
        group: str | None = None,
        handover: Handover | None = None,
    ) -> None:
        self._group, self._handover = group, handover
        self.merger, self._allows, self._builder = merger, stage.allows, builder
        self._least = builder.options.least_count(stage.words)
        self._characters = [(c, n) for c, n in reversed(characters.items()) if n >= self._least]
        self._floors, self._until = list(floors), stage.until
        self._pairs_to_a_merge, self._size_to_raise_at = _PAIRS_TO_A_MERGE, builder.size
        self._index(self._floors.pop(0))

    def _index(self, floor: int) -> None:
        self._floor = self._indexed_floor = floor
        self.merger.index(min(floor, 2**64 - 1))

    def prepare(self, merges: int) -> int:
        """Change `merger` if that is due, and return how many of these merges it can make."""
        if handover := self._handover:
            if (left := handover.tokens - len(self._builder.names)) > 0:
                return min(merges, left)
            self.merger, self._handover, self._floors = handover.merger(), None, []
            floor = min(handover.floor, self._floor)
            del handover  # The index needs the memory of the earlier merger.
            self._index(floor)
        return merges

    def raise_floor(self) -> None:
        """Now and then, drop the pairs that are too rare for the merges that are left."""
        size, handover = self._builder.size, self._handover
        if size < self._size_to_raise_at or self._floors:
            return
        left = handover.tokens - len(self._builder.names) if handover else self._until - size
        kept = int(self._pairs_to_a_merge * (left + _PAIRS_TO_A_CALL))
        self._floor = max(self._floor, self.merger.keep_best(kept))
        self._size_to_raise_at = size + max(min(size, left // 3), _PAIRS_TO_A_CALL)

    def lower_floor(self) -> bool:
        """Index again with a lower floor. False if no pair below the floor may be merged."""
        if self._floor <= self._least:
            return False
        lower = max(self._least, self._floor // _FLOOR_STEP, min(self._floor - 1, _REPEATED))
        if self._floor > self._indexed_floor:  # It was raised too far, as can be for random text.
            lower = max(self._indexed_floor, self._floor // 2)
            self._pairs_to_a_merge *= 2
        self._index(self._floors.pop(0) if self._floors else lower)
        return True

    def pop(self) -> tuple[int, int, int] | None:
        """Take the best pair and its count. A pair that was passed over may come up again."""
        self.prepare(1)
        while (best := self.merger.pop()) is None and self.lower_floor():
            pass
        count, seen = max(best[2] if best else 0, self._least), self._builder.least_counts
        seen[self._group] = min(count, seen.get(self._group, count))
        return best if best and best[2] >= self._least else None

    def add_best(self, mergers: Sequence[_core.Merger] = ()) -> bool:
        """Add the most frequent candidate, if the rules allow it. False if there is none.

        A pair is merged in all of `mergers`, or by default in this table's own.
        """
        best, builder, characters = self.pop(), self._builder, self._characters
        while characters and characters[-1][0] not in builder.missing:
            characters.pop()
        # No pair outnumbers a character in it, so a character comes before any token that needs it.
        if characters and (best is None or characters[-1][1] >= best[2]):
            builder.add_character(characters.pop()[0])
            if best:
                self.merger.put_back()
            return True
        if best is None:
            return False
        left, right, _ = best
        if self._allows(builder.tokens.text(left) + builder.tokens.text(right)):
            builder.merge(left, right, mergers or [self.merger])
        return True


def characters_to_add(words: Table, builder: VocabularyBuilder) -> dict[str, int]:
    """The count of each character or byte, most frequent first. Empty if the base lacks none."""
    options = builder.options
    return (
        alphabet.unit_counts(words, options.byte_level, options.prefix) if builder.missing else {}
    )


def candidates_of(stage: Stage, builder: VocabularyBuilder) -> Candidates:
    words, handover = stage.words, None
    characters = characters_to_add(words, builder)  # First, since a merger takes the words' text.
    if isinstance(words, LocalTable) and (until := _end_of_rounds(stage, builder)) < stage.until:
        first = replace(stage, until=until)
        shard = first.shard(words, builder, threaded=True, reuses_tokens=False)
        merger = _core.Merger.of_shard(builder.tokens, shard, first.capacity(builder), False, True)
        late = partial(
            _core.Merger.recounting, builder.tokens, merger, shard, stage.capacity(builder)
        )
        tokens = len(builder.names) + until - builder.size
        handover = Handover(tokens, late, _guess_floor(merger, stage, builder))
    else:
        first, merger = stage, stage.merger(words, builder)
    floors = [_guess_floor(merger, first, builder)]
    # The first 400 merges shorten the words by a third. If their pairs are indexed alone, the
    # second index is that much smaller. Indexing twice is cheap only while there are few tokens.
    is_worth_it = stage.words.word_bytes > _LARGE_TABLE and len(builder.names) <= _FEW_TOKENS
    if is_worth_it and (early := merger.total // _EARLY_FLOOR_DIVISOR) > floors[0]:
        floors.insert(0, early)
    return Candidates(merger, stage, builder, floors, characters, handover=handover)


def merges_in_rounds(word_bytes: int, merges: int) -> int:
    """A bound on how many of a stage's merges come before `_end_of_rounds`.

    `merges` may include the alphabet, so the change is relied on only if it is due by a margin.
    """
    early = word_bytes // _BYTES_TO_AN_EARLY_MERGE
    return early if merges > 3 * early else min(merges, 2 * early)


def _end_of_rounds(stage: Stage, builder: VocabularyBuilder) -> int:
    """The size of the vocabulary from which merges are so small that recounting is faster."""
    words = stage.words
    until = max(stage.first_size + words.word_bytes // _BYTES_TO_AN_EARLY_MERGE, builder.size) + 1
    fits = words.word_bytes + len(words) < _core.MOST_TO_RECOUNT
    # The change costs an index, which only many small merges repay.
    return until if fits and stage.until - until > until - stage.first_size else stage.until


def _guess_floor(merger: _core.Merger, stage: Stage, builder: VocabularyBuilder) -> int:
    """A guess at the count of the stage's last merge, better too low than too high."""
    budget, words = stage.until - stage.first_size, stage.words
    guess = merger.total // (
        _FLOOR_DIVISOR * (stage.until if builder.options.extension else budget)
    )
    # The count of the n-th word is a safe floor: pairs of that count remain until the n words above
    # it are all tokens. It is used only if it is not far below the guess, where it would cost too
    # much memory, and if most tokens are new.
    rank = len(builder.names) + stage.until - builder.size
    count = words.count_at(rank) if rank < min(len(words), 2 * budget) else 0
    if count > max(guess // _FLOOR_STEP, _REPEATED):
        guess = count
    # In a sample, or with weights, one occurrence counts more than 1.
    once = words.count_at(len(words) - 1) if len(words) else 1
    return max(builder.options.least_count(stage.words), guess, _REPEATED * once)
