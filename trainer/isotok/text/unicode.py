"""Unicode properties as the loader has them, pinned so that no upgrade can change a result.

`scripts/pin_unicode.py` writes the tables. A set of characters is an array of inclusive ranges.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.errors import IsotokError

CODE_POINTS = 0x110000
_FORMAT = 1

Ranges = NDArray[np.uint32]


@cache
def _lines() -> dict[str, str]:
    path = Path(__file__).with_name("unicode_tables.txt")
    lines = dict(line.split(" ", 1) for line in path.read_text("ascii").splitlines())
    if lines.get("format") != str(_FORMAT):
        raise IsotokError(f"{path} belongs to another version of isotok. Reinstall the package.")
    return lines


@cache
def table(name: str) -> Any:
    """One table, parsed when first needed. Callers must not change it."""
    return json.loads(_lines()[name])


@cache
def ranges(name: str) -> Ranges:
    """A general category, a script or another named set, with shape [n, 2]."""
    found = as_ranges(table(name))
    found.flags.writeable = False
    return found


def scripts() -> tuple[str, ...]:
    return tuple(table("scripts"))


def as_ranges(bounds: Iterable[int]) -> Ranges:
    return np.fromiter(bounds, np.uint32).reshape(-1, 2)


def only(characters: Iterable[str]) -> Ranges:
    return union(as_ranges(ord(c) for c in characters for _ in range(2)))


def union(*sets: Ranges) -> Ranges:
    rows = np.concatenate([as_ranges([]), *sets])
    if len(rows) == 0:
        return rows
    firsts, lasts = np.sort(rows[:, 0]), np.sort(rows[:, 1])
    apart = firsts[1:] > lasts[:-1] + 1
    return np.column_stack([firsts[np.append(True, apart)], lasts[np.append(apart, True)]])


def complement(members: Ranges) -> Ranges:
    firsts = np.append(0, members[:, 1].astype(np.int64) + 1)
    lasts = np.append(members[:, 0].astype(np.int64), CODE_POINTS) - 1
    gaps: Ranges = np.column_stack([firsts, lasts])[firsts <= lasts].astype(np.uint32)
    return gaps


def intersection(*sets: Ranges) -> Ranges:
    return complement(union(*map(complement, sets)))


def within(members: Ranges, codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    edges = (members + np.array([0, 1], np.uint32)).ravel()
    inside: NDArray[np.bool_] = edges.searchsorted(codes, "right") % 2 == 1
    return inside


NOTHING = as_ranges([])
EVERYTHING = complement(NOTHING)
