"""Parity-aware BPE (arXiv 2508.04796): the group that is worst off chooses the next token."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, lcm

from isotok import _core
from isotok.common.formatting import visible
from isotok.models import alphabet
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.most_frequent import Candidates, characters_to_add
from isotok.models.bpe.stages import Stage
from isotok.models.options import Groups, Options
from isotok.models.tables import Table
from isotok.progress import Progress, warn

_GROUPS_LISTED = 30
_TURNS_TO_JUDGE = 1000
"""The fewest merges for a warning. With fewer, a group may only have been catching up."""


@dataclass
class _Group:
    name: str
    rank: int
    candidates: Candidates
    measured: _core.Merger
    """The text whose length in tokens, times `scale`, is the group's cost."""
    scale: int
    fallback: dict[str, int]
    """The extra tokens in `measured` for each character that the base writes as bytes."""
    fallback_total: int

    def cost(self) -> int:
        return (self.measured.total + self.fallback_total) * self.scale


class WorstGroupFirst:
    """A chooser that takes the most frequent pair of the group that is compressed worst."""

    def __init__(self, groups: Groups, stage: Stage, builder: VocabularyBuilder) -> None:
        self._stage, self._builder = stage, builder
        self._mergers: list[_core.Merger] = []
        self._groups: list[_Group] = []
        options, tables = builder.options, groups.tables
        lengths = {
            name: sum(alphabet.unit_counts(table, options.byte_level).values())
            for name, table in tables.items()
        }
        ratios = options.parity.ratios if options.parity else {}
        self._max_share = Fraction((options.parity and options.parity.max_share) or 1)
        # Against ratios, the cost is the ratio over the compression, scaled to a whole number.
        scales = {name: Fraction(ratios.get(name, 1)) / max(lengths[name], 1) for name in tables}
        common = lcm(*(scale.denominator for scale in scales.values()))
        # Equal costs go to the larger group, and then by a hash of the group's words. The name
        # cannot decide, since it may be a path.
        tied = Counter(lengths.values())
        hashes = {n: tables[n].canonical_hash() if tied[lengths[n]] > 1 else "" for n in tables}
        for rank, name in enumerate(sorted(tables, key=lambda n: (-lengths[n], hashes[n]))):
            if rank in builder.notes.get("exhausted", ()):
                continue
            text, scale = tables[name], int(scales[name] * common)
            characters, measured = characters_to_add(text, builder), self._follow(text)
            candidates = Candidates(measured, stage, builder, [1], characters, group=name)
            if groups.parallel:
                text, scale = groups.parallel[name], 1
                measured = self._follow(text)
                measured.index(1)
            fallback = self._fallback_tokens(text)
            builder.turns.setdefault(name, 0)
            self._groups.append(
                _Group(name, rank, candidates, measured, scale, fallback, sum(fallback.values()))
            )

    def add_tokens(self, most: int) -> bool:
        builder, missing = self._builder, len(self._builder.missing)
        worst, size = max(self._in_turn(), key=_Group.cost), builder.size
        if not worst.candidates.add_best(self._mergers):
            self._groups.remove(worst)
            builder.notes["exhausted"] = [*builder.notes.get("exhausted", ()), worst.rank]
        builder.turns[worst.name] += builder.size - size
        if len(builder.missing) < missing:
            for group in self._groups:
                group.fallback_total -= group.fallback.pop(builder.listed[-1], 0)
        return bool(self._groups)

    def _in_turn(self) -> list[_Group]:
        """The groups that may choose the next token: those within `max_share`.

        If no such group has pairs left, the groups with the fewest turns may choose. The share is
        of the turns so far, so that a smaller vocabulary is the beginning of a larger one.
        """
        if self._max_share == 1:
            return self._groups
        turns = self._builder.turns
        allowed = ceil(self._max_share * (sum(turns.values()) + 1))
        allowed = max(allowed, 1 + min(turns[group.name] for group in self._groups))
        return [group for group in self._groups if turns[group.name] < allowed]

    def _follow(self, words: Table) -> _core.Merger:
        """A merger of these words, to which the choices of all groups are applied.

        The caller must index all its pairs, since another group may choose any of them.
        """
        self._mergers.append(self._stage.merger(words, self._builder, is_alone=False))
        return self._mergers[-1]

    def _fallback_tokens(self, words: Table) -> dict[str, int]:
        """The tokens that byte fallback adds, for each character that the base lacks.

        A merger counts such a character as one token, and not as one token for each byte.
        """
        options, tokens = self._builder.options, self._builder.tokens
        if not (options.extension and options.byte_fallback):
            return {}
        return {
            character: count * (len(character.encode()) - 1)
            for character, count in alphabet.unit_counts(words, byte_level=False).items()
            if not tokens.is_taken(character)
        }


def report_turns(turns: Mapping[str, int], options: Options, progress: Progress) -> None:
    """List how many merges each group chose, and warn if one group chose too many."""
    if not options.parity or not (total := sum(turns.values())):
        return
    ranked = sorted(turns.items(), key=lambda item: (-item[1], item[0]))
    listed = [f"{visible(name)} {count:,}" for name, count in ranked[:_GROUPS_LISTED]]
    if len(ranked) > len(listed):
        listed.append(f"and {len(ranked) - len(listed):,} more groups")
    progress.note(f"Merges by group: {', '.join(listed)}")
    (name, most), groups = ranked[0], len(ranked)
    # Too much is five times an equal share, but at least 25% and at most 80%.
    too_much = min(max(5 / groups, 0.25), 0.8)
    if options.parity.max_share is None and total >= _TURNS_TO_JUDGE and most > too_much * total:
        warn(
            f"The group {name!r} took {most / total:.0%} of the {total:,} merges that parity gave "
            "out, which starves the rest: its goal is out of reach, or nearly. Set "
            f"parity.max_share, say to {min(2 / groups, 0.6):.2g}. To favour a few groups at "
            "little cost to the others, also set parity.after to most of the vocabulary's size."
        )
