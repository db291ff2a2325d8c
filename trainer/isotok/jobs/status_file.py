"""The file through which a job tells `isotok jobs status` how far it has come."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from isotok import storage
from isotok.jobs.job_entry import FORMAT_VERSION
from isotok.progress import Advance, Forwarding, Progress
from isotok.progress.lines import StageProgress, every

SUFFIX = ".progress.json"

_PERIOD = 2.0


class StatusFile(Forwarding):
    """Passes progress on, and keeps the line of the current stage in a file."""

    def __init__(self, path: str, shown: Progress) -> None:
        super().__init__(shown)
        self._path = path
        self._step = ""
        self._stages: list[StageProgress] = []

    def step(self, number: int, steps: int) -> None:
        super().step(number, steps)
        self._step = f"[{number}/{steps}] "

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        def advance(amount: int) -> None:
            stage.advance(amount)
            advance_shown(amount)

        def write_innermost() -> None:
            self._write(self._stages[-1].line())

        self._stages.append(stage := StageProgress(self._step + name, total, unit))
        try:
            write_innermost()
            with super().stage(name, total, unit) as advance_shown, every(_PERIOD, write_innermost):
                yield advance
        finally:
            self._stages.pop()
        self._write(stage.summary())

    def _write(self, line: str) -> None:
        with suppress(OSError):  # A job is worth more than its status.
            content = json.dumps({"version": FORMAT_VERSION, "line": line})
            storage.write_bytes(self._path, content.encode())


def line_in(content: bytes | None) -> str | None:
    """None if the job has written no status yet, or one that we cannot read."""
    with suppress(ValueError, KeyError, TypeError):
        status = json.loads(content or b"")
        if status["version"] == FORMAT_VERSION:
            return str(status["line"])
    return None
