"""Computes the text metrics of a report from a tally."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from isotok.evaluate.moments import BY_CLASS, Count
from isotok.evaluate.report import ByClass, Margins, TextMetrics
from isotok.evaluate.tally import GroupTally, Tally

FEWEST_DOCUMENTS = 10
"""A group with fewer documents is never called the worst, since its rank may be chance."""


class TextFigures(NamedTuple):
    total: TextMetrics
    """The weighted metrics of all the text."""
    groups: dict[str, TextMetrics]


def text_figures(
    tally: Tally,
    unit: int,
    parity: str | None = None,
    quote: bool = False,
    baseline: Tally | None = None,
) -> TextFigures:
    """The metrics of the whole text and of each group. Only with `quote` do they hold any text."""
    rows, base_rows = tally.rows(), baseline.rows() if baseline else {}
    costs = {name: row.whole[Count.TOKENS] for name, row in rows.items()}
    reference = 0 if parity is None else costs[parity]
    groups = {
        name: _metrics(row, 1, _ratio(costs[name], reference), quote, base_rows.get(name))
        for name, row in rows.items()
    }
    spread = _ratio(max(costs.values()), min(costs.values())) if reference else None
    total = _metrics(tally.total(), unit, spread, quote, baseline.total() if baseline else None)
    # Translations of one text cost their tokens. Other texts differ in length, so go by the byte.
    sizes = {name: 1 if reference else row.whole[Count.BYTES] for name, row in rows.items()}
    gini = _gini([costs[name] / size for name, size in sizes.items() if size])
    return TextFigures(replace(total, gini=gini), groups)


def shares(tally: Tally) -> dict[str, float]:
    """Each row's share of the weighted bytes."""
    sizes: Counter[str] = Counter()
    for (name, factor), group in sorted(tally.groups.items()):
        sizes[name] += factor * group.finished()[Count.BYTES]
    total = sizes.total() or 1
    return {name: size / total for name, size in sizes.items()}


def worst_group(groups: Mapping[str, TextMetrics]) -> str | None:
    """The group that the tokenizer serves worst, or None if no two groups can be ranked.

    Groups are ranked by their change from a baseline, or else by parity, or else by compression.
    """
    groups = {name: one for name, one in groups.items() if one.documents >= FEWEST_DOCUMENTS}
    for metric, sign in (("change", 1), ("parity", 1), ("bytes_per_token", -1)):
        values = {name: getattr(metrics, metric) for name, metrics in groups.items()}
        if known := {name: sign * value for name, value in values.items() if value is not None}:
            return max(known, key=known.__getitem__) if len(set(known.values())) > 1 else None
    return None


def _gini(costs: list[float]) -> float | None:
    """Half the mean difference between two costs, over the mean cost."""
    count, total = len(costs), math.fsum(costs)
    if count < 2 or not total:
        return None
    ranked = enumerate(sorted(costs), 1)
    return math.fsum((2 * rank - count - 1) * cost for rank, cost in ranked) / (count * total)


def _metrics(
    tally: GroupTally, unit: int, parity: float | None, quote: bool, base: GroupTally | None
) -> TextMetrics:
    moments = tally.whole
    ratios = {
        "bytes_per_token": (Count.BYTES, Count.TOKENS),
        "characters_per_token": (Count.CHARACTERS, Count.TOKENS),
        "fertility": (Count.TOKENS, Count.WORDS),
        "unknown_rate": (Count.UNKNOWN, Count.TOKENS),
        "fallback_rate": (Count.FALLBACK, Count.TOKENS),
        "broken_line_ends": (Count.BROKEN_LINE_ENDS, Count.LINE_ENDS),
    }
    documents, baseline = moments[Count.DOCUMENTS], moments[Count.BASELINE]

    def whole(count: Count) -> int:
        return round(Fraction(moments[count], unit))

    # Rounding the running sum keeps the classes' sum equal to the rounded total.
    running = accumulate((moments[count] for count in BY_CLASS), initial=0)
    by_class = [b - a for a, b in pairwise(round(Fraction(tokens, unit)) for tokens in running)]
    changes = None
    if base and baseline:
        changes = ByClass(*((moments[count] - base.whole[count]) / baseline for count in BY_CLASS))
    return TextMetrics(
        documents=whole(Count.DOCUMENTS),
        bytes=whole(Count.BYTES),
        characters=whole(Count.CHARACTERS),
        words=whole(Count.WORDS),
        tokens=whole(Count.TOKENS),
        round_trip=_ratio(documents - moments[Count.LOST], documents),
        normalized_round_trip=_ratio(documents - moments[Count.LOST_WHEN_NORMALIZED], documents),
        tokens_by_class=ByClass(*by_class),
        change_by_class=changes,
        parity=parity,
        example_loss=tally.loss[1] if quote and tally.loss else None,
        change=_ratio(moments[Count.TOKENS] - baseline, baseline),
        margins=Margins(
            round_trip=moments.margin(Count.LOST, Count.DOCUMENTS),
            normalized_round_trip=moments.margin(Count.LOST_WHEN_NORMALIZED, Count.DOCUMENTS),
            change=moments.margin(Count.TOKENS, Count.BASELINE),
            **{name: moments.margin(*counts) for name, counts in ratios.items()},
        ),
        **{name: _ratio(moments[a], moments[b]) for name, (a, b) in ratios.items()},
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
