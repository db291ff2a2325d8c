"""The split that training adds to a pipeline with none, lest each document be one word."""

import numpy as np

from isotok import _core
from isotok.text.pieces import code_points
from isotok.text.scanners import counting_scanner
from isotok.text.steps import Gaps, Splitter
from isotok.text.unicode import ranges, within


class CountingOnly(Splitter):
    @property
    def scanner(self) -> _core.Scanner:
        return counting_scanner()

    def cross(self, gaps: Gaps) -> None:
        sides = np.stack([gaps.before, gaps.after])
        digit, common = within(ranges("Nd"), sides), within(ranges("Common"), sides)
        newline, space = np.isin(sides, code_points("\r\n")), np.isin(sides, code_points(" ▁"))
        script_ends = within(ranges("L"), gaps.before) & ~common[0]
        script_ends &= within(ranges("P"), gaps.after) & common[1]
        gaps.split(digit.any(0) | (newline[0] != newline[1]) | (space[1] & ~space[0]) | script_ends)
        gaps.pending[:] = False
