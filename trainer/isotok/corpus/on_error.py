"""Applies `on_error` to bad input: fails with its place, or skips or repairs and reports it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.report import Fault, ReadReport
from isotok.errors import InputError

NO_TEXT = "text that is null or missing"
BAD_BYTES = "text that is not validly encoded"

Numbers = Sequence[int] | NDArray[np.int64]


class ErrorPolicy:
    """The `on_error` of one file or in-memory source, whose records are numbered from 1."""

    def __init__(self, path: str, on_error: str, report: ReadReport, unit: str = "row") -> None:
        self.path = path
        self.on_error = on_error
        self.report = report
        self.unit = unit
        self.range_start = 0

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def note(self, action: str, reason: str, numbers: Numbers) -> None:
        """Add a fault to the report for each of these line or row numbers."""
        if len(numbers):
            fault = Fault(self.path, self.range_start, 0, self.unit, action, reason)
            self.report.record(fault, numbers)  # type: ignore[arg-type]

    def reject(self, number: int, reason: str, detail: str = "", remedy: str = "Fix it") -> None:
        """Fail on a record that cannot be repaired, or report it as skipped."""
        if self.on_error == "fail":
            raise InputError(
                f"{self.place(number)}: {reason}{detail and f' ({detail})'}. "
                f"{remedy}, or set `on_error: skip` to leave such records out."
            )
        self.note("skipped", reason, [number])

    def bad_text(self, numbers: Numbers, detail: str) -> bool:
        """Fail on badly encoded text, or report it. Returns whether the caller must repair it."""
        if self.on_error == "fail":
            raise InputError(
                f"{self.place(int(numbers[0]))}: the text {detail}. "
                "Fix it, or set `on_error` to `skip` or `replace`."
            )
        repairs = self.on_error == "replace"
        self.note("replaced" if repairs else "skipped", BAD_BYTES, numbers)
        return repairs

    def validate(self, texts: Strings, numbers: Numbers) -> Strings:
        """The texts as valid UTF-8. A skipped text is left empty, so that rows keep their index."""
        bad = _core.find_bad_rows(texts)
        if not len(bad):
            return texts
        repairs = self.bad_text(np.asarray(numbers)[bad], "is not valid UTF-8")
        rows = list(texts)
        for row in bad.tolist():
            rows[row] = repaired(rows[row]) if repairs else b""
        return Strings.of(rows)


def repaired(text: bytes) -> bytes:
    """The text with U+FFFD in place of each sequence that is not UTF-8."""
    return text.decode(errors="replace").encode()
