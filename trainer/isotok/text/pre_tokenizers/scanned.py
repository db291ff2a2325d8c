"""A well-known split, done by the native scanner written for it."""

from collections.abc import Callable
from functools import cached_property

from isotok import _core
from isotok.text.scanners import named_scanner
from isotok.text.steps import Gaps, Splitter, Step


class Scanned(Splitter):
    def __init__(self, name: str, as_written: Callable[[], list[Step]]) -> None:
        self._name = name
        self._as_written = as_written

    @property
    def scanner(self) -> _core.Scanner:
        return named_scanner(self._name)

    @cached_property
    def general(self) -> list[Step]:
        return [part for step in self._as_written() for part in step.general]

    def cross(self, gaps: Gaps) -> None:
        for step in self.general:
            step.cross(gaps)
