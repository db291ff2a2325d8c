"""Computes the text metrics of a report from a tally."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from isotok.evaluate.moments import Count
from isotok.evaluate.report import Margins, TextMetrics
from isotok.evaluate.tally import GroupTally, Tally


class TextFigures(NamedTuple):
    total: TextMetrics
    """The weighted metrics of all the text."""
    groups: dict[str, TextMetrics]


def text_figures(
    tally: Tally, unit: int, parity: str | None = None, quote: bool = False
) -> TextFigures:
    """The metrics of the whole text and of each group. Only with `quote` do they hold any text."""
    rows = tally.rows()
    costs = {name: row.whole[Count.TOKENS] for name, row in rows.items()}
    reference = 0 if parity is None else costs[parity]
    groups = {
        name: _metrics(row, 1, _ratio(costs[name], reference), quote) for name, row in rows.items()
    }
    spread = _ratio(max(costs.values()), min(costs.values())) if reference else None
    return TextFigures(_metrics(tally.total(), unit, spread, quote), groups)


def shares(tally: Tally) -> dict[str, float]:
    """Each row's share of the weighted bytes."""
    sizes: Counter[str] = Counter()
    for (name, factor), group in sorted(tally.groups.items()):
        sizes[name] += factor * group.finished()[Count.BYTES]
    total = sizes.total() or 1
    return {name: size / total for name, size in sizes.items()}


def worst_group(groups: Mapping[str, TextMetrics]) -> str | None:
    """The group that the tokenizer serves worst, or None if all groups tie.

    Groups are ranked by their change from a baseline, or else by parity, or else by compression.
    """
    for metric, sign in (("change", 1), ("parity", 1), ("bytes_per_token", -1)):
        values = {name: getattr(metrics, metric) for name, metrics in groups.items()}
        if known := {name: sign * value for name, value in values.items() if value is not None}:
            return max(known, key=known.__getitem__) if len(set(known.values())) > 1 else None
    return None


def _metrics(tally: GroupTally, unit: int, parity: float | None, quote: bool) -> TextMetrics:
    moments = tally.whole
    ratios = {
        "bytes_per_token": (Count.BYTES, Count.TOKENS),
        "characters_per_token": (Count.CHARACTERS, Count.TOKENS),
        "fertility": (Count.TOKENS, Count.WORDS),
        "unknown_rate": (Count.UNKNOWN, Count.TOKENS),
        "fallback_rate": (Count.FALLBACK, Count.TOKENS),
    }
    documents, baseline = moments[Count.DOCUMENTS], moments[Count.BASELINE]

    def whole(count: Count) -> int:
        return round(Fraction(moments[count], unit))

    return TextMetrics(
        documents=whole(Count.DOCUMENTS),
        bytes=whole(Count.BYTES),
        characters=whole(Count.CHARACTERS),
        words=whole(Count.WORDS),
        tokens=whole(Count.TOKENS),
        round_trip=_ratio(documents - moments[Count.LOST], documents),
        parity=parity,
        example_loss=tally.loss[1] if tally.loss else None,
        change=_ratio(moments[Count.TOKENS] - baseline, baseline),
        margins=Margins(
            round_trip=moments.margin(Count.LOST, Count.DOCUMENTS),
            change=moments.margin(Count.TOKENS, Count.BASELINE),
            **{name: moments.margin(*counts) for name, counts in ratios.items()},
        ),
        **{name: _ratio(moments[a], moments[b]) for name, (a, b) in ratios.items()},
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
