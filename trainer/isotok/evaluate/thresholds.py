"""The limits that `eval --min` and `--max` put on metrics, to stop a script on a bad result."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import Literal

from isotok.common.frozen import frozen_value
from isotok.errors import ConfigError, suggest
from isotok.evaluate.report import Evaluation, Report

OF_TEXT = (
    "bytes_per_token",
    "characters_per_token",
    "fertility",
    "unknown_rate",
    "fallback_rate",
    "round_trip",
    "parity",
    "tokens",
    "change",
    "normalized_round_trip",
    "broken_line_ends",
)
OF_TOTAL = ("gini",)
OF_VOCABULARY = ("size", "unused", "unreachable", "partial_utf8", "renyi_efficiency")
EVERY_GROUP = "*"


@frozen_value
class Threshold:
    side: Literal["min", "max"]
    metric: str
    limit: float
    group: str | None = None
    """None for all the text together."""

    @classmethod
    def parse(cls, side: Literal["min", "max"], text: str) -> Threshold:
        """Read `[GROUP:]METRIC=NUMBER`. The number may be a percentage."""
        name, _, number = text.rpartition("=")
        group, _, metric = (part.strip() for part in name.rpartition(":"))
        number = number.strip()
        try:
            limit = float(f"{number[:-1]}e-2" if number.endswith("%") else number)
        except ValueError:
            limit = math.nan
        if not metric or not math.isfinite(limit):
            raise ConfigError(
                f"--{side} {text} is not a threshold. Write it like bytes_per_token=3.5, "
                "unknown_rate=0.1% or de:fertility=2."
            )
        if metric not in (known := OF_TEXT + OF_TOTAL + OF_VOCABULARY):
            raise ConfigError(f"--{side} {text}: there is no such metric. {suggest(metric, known)}")
        if group and metric not in OF_TEXT:
            raise ConfigError(f"--{side} {text}: {metric} is not measured by group. Drop {group}:.")
        return cls(side, metric, limit, group or None)

    def failures(self, report: Report) -> Iterator[str]:
        """A sentence for each value that is past the limit, or could not be measured."""
        for evaluation in report.tokenizers:
            for place, metrics in self._places(evaluation).items():
                value = getattr(metrics, self.metric)
                subject = f"{evaluation.name}: {self.metric}{place}"
                if value is None:
                    yield f"{subject} cannot be measured on this data."
                elif value < self.limit if self.side == "min" else value > self.limit:
                    past = "below the minimum" if self.side == "min" else "above the maximum"
                    yield f"{subject} is {value:.7g}, {past} of {self.limit:.7g}."

    def _places(self, evaluation: Evaluation) -> dict[str, object]:
        if self.group is None:
            return {"": evaluation.vocabulary if self.metric in OF_VOCABULARY else evaluation.total}
        names = evaluation.groups if self.group == EVERY_GROUP else [self.group]
        return {
            f" for {name}": evaluation.groups[require_group(name, evaluation.groups)]
            for name in names
        }


def require_group(name: str, groups: Collection[str]) -> str:
    if name not in groups:
        listed = ", ".join(list(groups)[:30])
        raise ConfigError(f"The data has no group named {name!r}. It has {listed}.")
    return name
