"""How much each source and group counts. Weights are exact fractions until one last rounding."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from isotok.common.frozen import frozen_value
from isotok.config.sources import Balance, Source
from isotok.corpus import ReadReport
from isotok.dataset.balancing import balanced
from isotok.dataset.checks import plain_name
from isotok.errors import ConfigError, InputError
from isotok.progress import warn

GroupId = tuple[int, str]
"""The number of a source, and the name of a group in it ("" if it has no groups)."""

_STEPS = 1 << 16
"""A weight is rounded to a multiple of 1 / _STEPS."""

_NOTICEABLE = Fraction(1, 20)  # Rounding a weight by more than this share gives a warning.

_fraction = lru_cache(Fraction)  # Fractions are slow, and thousands of groups share a few weights.


@frozen_value
class WeightedGroup:
    """One group of one source: its size, and the whole number its counts are multiplied by."""

    source: str
    group: str
    documents: int
    size: int
    factor: int

    @property
    def name(self) -> str:
        """The name by which the top-level `balance` and `parity` pool groups across sources."""
        return self.group or self.source


@frozen_value
class Mixture:
    """The size and weight of every group that was read."""

    parts: dict[GroupId, WeightedGroup]
    unit: int
    """The factor that stands for weight 1. It is 1 unless some weight is fractional."""

    @property
    def factors(self) -> dict[GroupId, int]:
        return {key: part.factor for key, part in self.parts.items()}

    def describe(self) -> list[dict[str, Any]]:
        """Each group's size, weight and share of the weighted bytes, for run.json and `check`."""
        total = sum(part.size * part.factor for part in self.parts.values())
        return [
            {
                "source": part.source,
                "group": part.group,
                "documents": part.documents,
                "bytes": part.size,
                "weight": part.factor / self.unit,
                "share": part.size * part.factor / total,
            }
            for part in self.parts.values()
        ]


def mix(
    sources: Sequence[Source],
    balance: Balance | None,
    reports: Sequence[ReadReport],
) -> Mixture:
    """Weigh what was read: each source's `balance`, the top-level one, `weight`, then `share`."""
    sizes = {
        (number, group): size
        for number, report in enumerate(reports)
        for group, size in sorted(report.bytes.items())
    }
    if not sizes:
        return Mixture({}, 1)
    given = {key: _given_weight(sources[key[0]], key[1]) for key in sizes}
    # A group of weight 0 takes no share from the others.
    scale = _Weights({key: size for key, size in sizes.items() if given[key]})
    if not scale.weights:
        raise ConfigError("Every part of the corpus has `weight: 0`. Give one a weight.")
    for number, source in enumerate(sources):
        groups = [group for owner, group in sizes if owner == number]
        _check_groups(source, groups, is_balanced=bool(balance or source.balance))
        if source.balance:
            scale.balance(source.balance, scale.keys_of(number), lambda key: key[1])
    if balance:
        names = {key: key[1] or sources[key[0]].label for key in scale.weights}
        if len(set(names.values())) == 1:
            warn(
                "The corpus has one group, so `balance` has nothing to even out. Give several "
                "sources, or set `group_by`."
            )
        scale.balance(balance, list(names), names.__getitem__)
    for key in scale.weights:
        if given[key] != 1:
            scale.weights[key] *= given[key]
    _give_shares(scale, sources)

    steps = {
        key: _rounded(scale.weights.get(key, _fraction(0)), sources[key[0]].label, key[1])
        for key in sizes
    }
    # In lowest terms, `weight: 3` gives the very table that three copies of the source do.
    common = math.gcd(_STEPS, *steps.values())
    parts = {
        (number, group): WeightedGroup(
            sources[number].label,
            group,
            reports[number].documents[group],
            size,
            steps[number, group] // common,
        )
        for (number, group), size in sizes.items()
    }
    return Mixture(parts, _STEPS // common)


def check_shares(sources: Sequence[Source]) -> None:
    """Check that the sources' shares can add up to 1. This runs before any text is read."""
    shares = [Fraction(source.share) for source in sources if source.share is not None]
    total = sum(shares)
    if len(shares) == len(sources) and total != 1:
        raise ConfigError(
            f"The shares add up to {float(total):.15g}, not 1. Change them, or leave one source "
            "without a `share`: it takes the rest."
        )
    if len(shares) < len(sources) and total >= 1:
        rest = next(source for source in sources if source.share is None)
        raise ConfigError(
            f"The shares add up to {float(total):.15g}, which leaves nothing for {rest.label}. "
            "Lower them."
        )


class _Weights:
    """The weight of each group, as the steps of `mix` change it."""

    def __init__(self, sizes: dict[GroupId, int]) -> None:
        self._sizes = sizes
        self.weights = dict.fromkeys(sizes, Fraction(1))

    def keys_of(self, source: int) -> list[GroupId]:
        return [key for key in self.weights if key[0] == source]

    def total(self, keys: list[GroupId]) -> Fraction:
        return sum((self.weights[key] * self._sizes[key] for key in keys), Fraction(0))

    def resize(self, keys: list[GroupId], size: Fraction) -> None:
        ratio = size / self.total(keys)
        for key in keys:
            self.weights[key] *= ratio

    def balance(
        self, balance: Balance, keys: list[GroupId], name_of: Callable[[GroupId], str]
    ) -> None:
        named = defaultdict(list)
        for key in keys:
            named[name_of(key)].append(key)
        groups = list(named.values())
        for group, size in zip(groups, balanced(balance, [*map(self.total, groups)]), strict=True):
            self.resize(group, size)


def _give_shares(scale: _Weights, sources: Sequence[Source]) -> None:
    """Scale each source that has a `share` to that share of the total.

    The sources without a share keep their weights, which decides the total. If every source has a
    share, the total stays as it was.
    """
    shares = {n: Fraction(source.share) for n, source in enumerate(sources) if source.share}
    if not shares:
        return
    rest = 1 - sum(shares.values())
    total = scale.total([key for key in scale.weights if not rest or key[0] not in shares])
    if not total:
        raise InputError(
            f"The shares leave {float(rest):g} to the other sources, which hold no text. "
            "Check those sources."
        )
    for number, share in shares.items():
        if not (keys := scale.keys_of(number)):
            label = sources[number].label
            raise InputError(f"{label} holds no text to fill its `share`. Check that source.")
        scale.resize(keys, share * total / (rest or 1))


def _given_weight(source: Source, group: str) -> Fraction:
    weight = source.weight
    return _fraction(weight.get(group, 1) if isinstance(weight, dict) else weight)


def _check_groups(source: Source, groups: list[str], is_balanced: bool) -> None:
    """Warn of groups with names alike. Refuse them where each would get a share of its own."""
    spellings = defaultdict(list)
    for group in groups:
        spellings[plain_name(group)].append(group)
    weighted = source.weight if isinstance(source.weight, dict) else {}
    if alike := next((n for n in spellings.values() if n[1:] and n[0] not in weighted), None):
        problem = f"{source.label} has the groups {alike[0]!a} and {alike[1]!a}, which count as two"
        if is_balanced:
            raise InputError(
                f"{problem}, so `balance` would give each a share. Correct the names. If they do "
                "differ, name each in the source's `weight`, with 1."
            )
        warn(f"{problem}.")
    if source.balance and len(groups) == 1:
        warn(
            f"{source.label} has one group, so its `balance` has nothing to even out. Set "
            "`group_by`, or move `balance` to the top level to even out sources."
        )


def _rounded(weight: Fraction, source: str, group: str) -> int:
    """The weight as a whole number of steps. A weight above 0 gets at least one."""
    if weight == 1:
        return _STEPS
    steps = max(round(weight * _STEPS), 1) if weight else 0
    name = f"{source}, group {group!r}," if group else source
    if steps >= 1 << 64:
        raise ConfigError(
            f"{name} would count {float(weight):.3g} times, which 64-bit counts cannot hold. "
            "Lower its `share` or `weight`, or balance with `max_repeats`."
        )
    if abs(Fraction(steps, _STEPS) - weight) > weight * _NOTICEABLE:
        warn(
            f"The weight of {name} is rounded from {float(weight):.3g} to {steps / _STEPS:.3g}, "
            f"a multiple of 1/{_STEPS}. To use so little of it, set `sample` or `max_bytes`."
        )
    return steps
