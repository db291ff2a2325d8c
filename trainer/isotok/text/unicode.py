"""Code points and their properties, pinned to those of `tokenizers` so that no result drifts.

`scripts/pin_unicode.py` writes the tables. A set of characters is an array of inclusive ranges.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import Strings
from isotok.errors import IsotokError

CODE_POINTS = 0x110000
_FORMAT = 1

Ranges = NDArray[np.uint32]
Codes = NDArray[np.uint32]
Flags = NDArray[np.bool_]
Positions = NDArray[np.int64]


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
    """The set of exactly these characters."""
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


def within(members: NDArray[np.integer], codes: NDArray[np.integer]) -> Flags:
    """Whether each code point is in the set."""
    edges = (members + np.array([0, 1], np.uint32)).ravel()
    inside: Flags = edges.searchsorted(codes, "right") % 2 == 1
    return inside


NOTHING = as_ranges([])
EVERYTHING = complement(NOTHING)


class Characters:
    """A column read as code points, for the steps that count in characters."""

    def __init__(self, texts: Strings) -> None:
        content = texts.content
        self.codes = code_points(str(content.data, "utf-8"))
        self.positions = np.append(np.flatnonzero(starts_character(content)), len(content))
        """The first byte of each character, and the end of the last."""
        self.offsets = self.positions.searchsorted(texts.offsets - texts.offsets[0])
        """The first character of each text, and the end of the last."""


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def starts_character(content: NDArray[np.uint8]) -> Flags:
    return content.view(np.int8) >= -0x40


def each(holds: Callable[[str], bool], codes: Codes) -> Flags:
    """Test each character, calling `holds` only once for each distinct one."""
    distinct, which = np.unique(codes, return_inverse=True)
    return np.array([holds(chr(code)) for code in distinct.tolist()], np.bool_)[which]
