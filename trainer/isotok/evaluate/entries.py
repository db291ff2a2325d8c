"""The tokens of a report, in columns. Making an object for each takes longer than encoding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from isotok.evaluate.report import Entry


@dataclass(frozen=True)
class Entries(Sequence[Entry]):
    """A list for each field of `Entry`, in the same order."""

    ids: list[int]
    tokens: list[str]
    texts: list[str]
    bytes: list[int]
    uses: list[int]
    scripts: list[str]
    flags: list[tuple[str, ...]]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Entries:
        if isinstance(entries, Entries):
            return entries
        return cls(*(list(map(attrgetter(field.name), entries)) for field in fields(Entry)))

    def take(self, rows: Iterable[int]) -> Entries:
        chosen = list(rows)
        return Entries(*([column[row] for row in chosen] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: Any) -> Any:
        kind = Entries if isinstance(row, slice) else Entry
        return kind(*(column[row] for column in vars(self).values()))

    def __iter__(self) -> Iterator[Entry]:
        return map(Entry, *vars(self).values())
