"""Parity-aware BPE (arXiv 2508.04796): each merge is the best of the group that is worst off."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm

from isotok import _core
from isotok.models.bpe import growth
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.queue import PairQueue, least_count
from isotok.models.bpe.start import Start
from isotok.models.options import Groups, Options, Parity, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


@dataclass(frozen=True)
class _Group:
    pairs: _core.Merger
    gauge: _core.Merger
    """The text whose length in tokens, times `scale`, is the group's cost."""
    scale: int = 1

    def cost(self) -> int:
        return self.gauge.total * self.scale


def learn(
    table: WordTable, options: Options, method: Parity, tables: Groups, progress: Progress
) -> list[Vocabulary]:
    inventory = Inventory(options)
    start = Start(table, inventory)
    goals = growth.targets(inventory)
    capacity = inventory.capacity(goals[-1], growth.symbols_in(table))
    least = least_count(options, table.unit)
    mergers = []

    def follow(words: WordTable) -> _core.Merger:
        """Any group's choice must be applied to all, so even the rarest pair is indexed."""
        mergers.append(start.merger(words, capacity, 1))
        mergers[-1].index(1)
        return mergers[-1]

    own = {name: follow(words) for name, words in tables.tables.items()}
    # Equal costs go to the larger group. Not by name, which may be a path.
    ranked = sorted(own, key=lambda name: (-own[name].total, tables.tables[name].fingerprint()))
    own = {name: own[name] for name in ranked}
    if tables.parallel is None:
        groups = _against_ratios(own, method)
    else:
        groups = [_Group(own[name], follow(tables.parallel[name])) for name in own]
    shared = None
    if method.after:
        shared = PairQueue(start.merger(table, capacity, options.threads), least, method.after)

    def step() -> bool:
        nonlocal shared
        if shared and len(inventory.merges) < method.after and (best := shared.pop()):
            inventory.merge(best[0], best[1], [shared.merger, *mergers])
            return True
        shared = None
        worst = max(groups, key=_Group.cost)
        if (best := worst.pairs.pop()) and best[2] >= least:
            inventory.merge(best[0], best[1], mergers)
        else:
            groups.remove(worst)
        return bool(groups)

    return growth.grow(inventory, step, goals, progress)


def _against_ratios(own: dict[str, _core.Merger], method: Parity) -> list[_Group]:
    """A group's cost is its ratio over its compression, scaled to whole numbers."""
    scales = [Fraction(method.ratios.get(name, 1)) / max(own[name].total, 1) for name in own]
    common = lcm(*(scale.denominator for scale in scales))
    return [
        _Group(merger, merger, int(scale * common))
        for merger, scale in zip(own.values(), scales, strict=True)
    ]
