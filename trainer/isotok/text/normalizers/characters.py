"""Normalizers that replace each character on its own."""

from collections.abc import Mapping

from isotok import _core
from isotok.common.strings import Strings
from isotok.text import unicode
from isotok.text.steps import Rewrite, Step
from isotok.text.unicode import NOTHING, Ranges, code_points


class CharacterMap(Rewrite):
    def __init__(
        self, replaced: Mapping[str, str], dropped: Ranges = NOTHING, padded: Ranges = NOTHING
    ) -> None:
        """Replace, drop or pad characters. A padded character gets a space on each side."""
        codes, replacements = code_points("".join(replaced)), Strings.of(replaced.values())
        super().__init__(_core.CharacterMap(codes, replacements, dropped, padded))
        self.keeps_start = len(dropped) == 0 and all(replaced.values())
        self.only_marks_spaces = replaced == {" ": "▁"} and len(dropped) == len(padded) == 0


def lowercase() -> list[Step]:
    return [CharacterMap(unicode.table("lower_case"))]


def strip_accents() -> list[Step]:
    return [CharacterMap({}, unicode.ranges("accents"))]


def nmt() -> list[Step]:
    return [CharacterMap(unicode.table("nmt_replaced"), unicode.ranges("nmt_dropped"))]
