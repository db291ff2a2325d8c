"""Which groups of a source are written, and whether each gets a folder."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple, Self

from xxhash import xxh3_64_hexdigest

from isotok.config.sources import Balance, Source


class Grouping(NamedTuple):
    """What a source's weights say of its groups."""

    group_by: str | None
    """None unless groups have weights, since reading by group reorders the documents."""
    weights: dict[str, Decimal]
    is_balanced: bool

    @classmethod
    def of(cls, source: Source, balance: Balance | None) -> Self:
        weights = source.weight if isinstance(source.weight, dict) else {}
        balances = [one for one in (balance, source.balance) if one]
        is_balanced = any(one.temperature != 1 for one in balances)
        if source.group_by and (weights or balances):
            return cls(source.group_by, dict(sorted(weights.items())), is_balanced)
        return cls(None, {}, False)

    def keeps(self, group: str) -> bool:
        return self.weights.get(group, 1) != 0

    @property
    def may_differ(self) -> bool:
        """Whether `differ` can be true of the groups that reading will find."""
        return self.is_balanced or bool(set(self.weights.values()) - {0, 1})

    def differ(self, groups: Iterable[str]) -> bool:
        """Whether the groups that are written have different weights."""
        weights = [self.weights.get(group, 1) for group in groups if self.keeps(group)]
        return len(weights if self.is_balanced else set(weights)) > 1


def folder_name(text: str) -> str:
    """A folder name that is unique to `text`, and safe on any filesystem and in a shell."""
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:40]
    return text if plain == text else f"{plain or 'x'}.{xxh3_64_hexdigest(text.encode())}"
