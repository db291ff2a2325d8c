"""What reading found: how much text, and what was skipped or replaced and where."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from isotok.corpus import limits


class Fault(NamedTuple):
    """One place where input was skipped or repaired."""

    path: str
    start: int
    """The offset of the file's range. A line's `number` counts from there."""
    number: int
    unit: str
    """What `number` counts: "line", "row" or "file"."""
    action: str
    """What was done: "skipped" or "replaced"."""
    reason: str


@dataclass
class ReadReport:
    """The sizes and faults of what was read. Sums of reports do not depend on shard size."""

    documents: Counter[str] = field(default_factory=Counter)
    """The number of documents in each group, after any filter."""
    bytes: Counter[str] = field(default_factory=Counter)
    """The bytes of text in each group, after any filter."""
    totals: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many faults there were, by action and reason."""
    faults: list[Fault] = field(default_factory=list)
    lines: dict[tuple[str, int], int] = field(default_factory=dict)
    """The number of lines in each range, by path and offset, to find a fault's line in its file."""
    sides: Counter[str] = field(default_factory=Counter)
    """With `holdout`, the bytes that are "held out" and "kept", before any sampling."""
    filtered_groups: set[str] = field(default_factory=set)
    """The groups that met a filter, which may have kept none of their documents."""

    def record(self, like: Fault, numbers: Sequence[int]) -> None:
        """Record a copy of a fault at each of some ascending line or row numbers."""
        self.totals[like.action, like.reason] += len(numbers)
        self._list([like._replace(number=int(n)) for n in numbers[: limits.LISTED_FAULTS]])

    def __iadd__(self, other: ReadReport) -> ReadReport:
        self.documents.update(other.documents)
        self.bytes.update(other.bytes)
        self.totals.update(other.totals)
        self.sides.update(other.sides)
        self.filtered_groups |= other.filtered_groups
        self.lines.update(other.lines)
        self._list(other.faults)
        return self

    def to_data(self) -> dict[str, Any]:
        """The whole report, as JSON that `from_data` reads."""
        return {
            "documents": dict(self.documents),
            "bytes": dict(self.bytes),
            "totals": [[*key, count] for key, count in self.totals.items()],
            "faults": [list(fault) for fault in self.faults],
            "lines": [[*key, count] for key, count in self.lines.items()],
            "sides": dict(self.sides),
            "filtered_groups": sorted(self.filtered_groups),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> ReadReport:
        return cls(
            Counter(data["documents"]),
            Counter(data["bytes"]),
            Counter({(action, reason): count for action, reason, count in data["totals"]}),
            [Fault(*fault) for fault in data["faults"]],
            {(path, start): count for path, start, count in data["lines"]},
            Counter(data.get("sides", {})),
            set(data.get("filtered_groups", ())),
        )

    def summary(self) -> dict[str, Any]:
        """The entry for run.json. Line numbers are right once all shards' reports are added."""
        totals: dict[str, dict[str, int]] = {"skipped": {}, "replaced": {}}
        for (action, reason), count in sorted(self.totals.items()):
            totals[action][reason] = count
        faults = [
            {"file": fault.path}
            | ({} if fault.unit == "file" else {fault.unit: fault.number})
            | {"action": fault.action, "reason": fault.reason}
            for fault in self._placed_faults()
        ]
        sizes = {"documents": self.documents.total(), "bytes": self.bytes.total()}
        return sizes | totals | {"faults": faults}

    def warnings(self) -> list[tuple[str, str]]:
        """One sentence for each kind of fault, with its first place and without."""
        first = {(fault.action, fault.reason): fault for fault in self._placed_faults()[::-1]}
        sentences = []
        for (action, reason), count in sorted(self.totals.items()):
            sentence = unplaced = f"{action.capitalize()} {count:,}: {reason}"
            if fault := first.get((action, reason)):
                place = "" if fault.unit == "file" else f", {fault.unit} {fault.number}"
                sentence += f" ({'first in' if count > 1 else 'in'} {fault.path}{place})"
            sentences.append((f"{sentence}.", f"{unplaced}."))
        return sentences

    def _list(self, faults: list[Fault]) -> None:
        self.faults += faults
        if len(self.faults) > 2 * limits.LISTED_FAULTS:
            self.faults = sorted(self.faults)[: limits.LISTED_FAULTS]

    def _placed_faults(self) -> list[Fault]:
        """The listed faults, with line numbers that count from the file's start."""
        ranges = sorted(self.lines)
        lines_before = [0, *accumulate(self.lines[span] for span in ranges)]

        def place(fault: Fault) -> Fault:
            first, own = (bisect_left(ranges, (fault.path, start)) for start in (0, fault.start))
            number = fault.number + lines_before[own] - lines_before[first]
            return fault._replace(start=0, number=number)

        return sorted(map(place, sorted(self.faults)[: limits.LISTED_FAULTS]))
