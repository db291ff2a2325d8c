"""The split that training adds to a pipeline that has none, so that a document is not one word."""

import numpy as np

from isotok import _core
from isotok.text.normalizers.characters import CharacterMap
from isotok.text.scanners import named_scanner
from isotok.text.steps import Gaps, Splitter, Step
from isotok.text.unicode import code_points, ranges, within


class TrainingOnlySplit(Splitter):
    @property
    def scanner(self) -> _core.Scanner:
        return named_scanner("scripts")

    def commutes_with(self, step: Step) -> bool:
        # This split treats a space and its mark alike.
        return isinstance(step, CharacterMap) and step.only_marks_spaces

    def judge_cuts(self, gaps: Gaps) -> None:
        sides = np.stack([gaps.before, gaps.after])
        digit, common = within(ranges("Nd"), sides), within(ranges("Common"), sides)
        newline, space = np.isin(sides, code_points("\r\n")), np.isin(sides, code_points(" ▁"))
        script_ends = within(ranges("L"), gaps.before) & ~common[0]
        script_ends &= within(ranges("P"), gaps.after) & common[1]
        gaps.split(digit.any(0) | (newline[0] != newline[1]) | (space[1] & ~space[0]) | script_ends)
        gaps.pending[:] = False
