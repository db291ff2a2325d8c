"""A metric as text, with no more digits than its interval supports."""

import math
from typing import Any

Metrics = Any
"""A `TextMetrics`. The module of that class imports this one, to show itself in a notebook."""

_HEADINGS = {
    "tokens": "tokens",
    "change": "change",
    "bytes_per_token": "bytes/tok",
    "characters_per_token": "chars/tok",
    "fertility": "fertility",
    "unknown_rate": "unknown",
    "fallback_rate": "fallback",
    "round_trip": "round trip",
    "parity": "parity",
}
_RATES = (
    "unknown_rate", "fallback_rate", "round_trip", "normalized_round_trip", "broken_line_ends",
)  # fmt: skip
_ROUGH_MARGIN = 10
"""A typical relative margin on prose is this number over the square root of the token count.

It only picks how many digits to show for a metric that has no interval.
"""


def text_cells(metrics: Metrics, is_baseline: bool = False) -> dict[str, str]:
    """The figures of compression and of losses, by their headings."""
    cells = {
        heading: figure(metrics, metric)
        for metric, heading in _HEADINGS.items()
        if metric not in ("change", "parity") or getattr(metrics, metric) is not None
    }
    return cells | {"change": "baseline"} if is_baseline else cells


def class_cells(metrics: Metrics, is_baseline: bool = False) -> dict[str, str]:
    """The tokens of each class with their part of the change, and the other figures of a split."""
    if metrics.tokens_by_class is None:
        return {}
    cells = {name: f"{count:,}" for name, count in vars(metrics.tokens_by_class).items()}
    if metrics.change_by_class and not is_baseline:
        for name, part in vars(metrics.change_by_class).items():
            cells[name] += f" ({part:+z.2%})"
    cells["broken line ends"] = figure(metrics, "broken_line_ends")
    cells["normalized round trip"] = figure(metrics, "normalized_round_trip")
    return cells if metrics.gini is None else cells | {"gini": figure(metrics, "gini")}


def figure(metrics: Metrics, metric: str) -> str:
    """Format a metric like `4.21 ±0.04` or `-2.7% ±0.3`. Too few documents give `3.7 ±?`."""
    value, margin = getattr(metrics, metric), getattr(metrics.margins, metric, None)
    if value is None:
        return "-"
    if metric == "tokens":
        return f"{value:,}"
    if metric in _RATES and (not margin or not 0.0001 <= value <= 0.9999):
        return percent(value)
    if metric == "parity":
        return f"{value:.2f}"
    if metric == "gini":
        return f"{value:.3f}"
    rough = _ROUGH_MARGIN * (0.3 if metric == "change" else value) / math.sqrt(metrics.tokens or 1)
    scale, unit, most = (100, "%", 2) if metric in (*_RATES, "change") else (1, "", 3)
    spread = scale * (rough if margin is None else margin)
    digits = min(max(math.ceil(-math.log10(spread / 2)), 0), most) if spread else most
    while metric in _RATES and round(scale * value, digits) in (0, 100):
        digits += 1
    sign = "+" if metric == "change" and round(scale * value, digits) else ""
    text = f"{scale * value:{sign}z.{digits}f}{unit}"
    if margin is None and value:
        return f"{text} ±?"
    return f"{text} ±{max(spread, 10**-digits):.{digits}f}" if margin else text


def percent(value: float) -> str:
    """Format a share as a percentage. Only exactly 0 and 1 are shown as 0% and 100%."""
    if value in (0, 1):
        return f"{value:.0%}"
    return "<0.01%" if value < 0.0001 else f"{min(value, 0.9999):.2%}"
