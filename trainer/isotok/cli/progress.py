"""Progress on stderr: bars on a terminal, plain periodic lines in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.cli.printing import quantity, say
from isotok.progress import Advance, Progress


def open_progress(quiet: bool = False) -> Progress:
    """The kind of progress that suits stderr. When quiet, it shows only warnings."""
    if quiet:
        return Warnings()
    if sys.stderr.isatty():
        from isotok.cli.bars import Bars

        return Bars()
    return Lines()


class Stage:
    """How far a stage has come."""

    def __init__(self, name: str, total: int | None, unit: str) -> None:
        self.name, self.total, self.unit = name, total, unit
        self.done = 0
        self._started = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, amount: int) -> None:
        with self._lock:
            self.done += amount

    def so_far(self) -> str:
        seconds = time.monotonic() - self._started
        if not self.done:
            return f"{seconds:.0f} s so far"
        done = quantity(self.done, self.unit)
        if not self.total or self.done > self.total:
            return f"{done} in {seconds:.0f} s"
        left = seconds * (self.total - self.done) / self.done
        return f"{done} of {quantity(self.total, self.unit)}, about {left:.0f} s left"

    def in_the_end(self) -> str:
        amount = f"{quantity(self.done, self.unit)} in " if self.done and self.unit else ""
        return f"{self.name}: {amount}{time.monotonic() - self._started:.1f} s"


class Warnings(Progress):
    def warn(self, message: str) -> None:
        say(f"warning: {message}")


class Lines(Warnings):
    """A line when a stage ends, and one every so often while it lasts."""

    period = 10.0

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        stage, ended = Stage(name, total, unit), threading.Event()

        def keep_showing() -> None:
            while not ended.wait(self.period):
                self.show(stage)

        ticker = threading.Thread(target=keep_showing, daemon=True)
        ticker.start()
        try:
            yield stage.advance
        finally:
            ended.set()
            ticker.join()
            self.hide(stage)
        self.note(stage.in_the_end())

    def show(self, stage: Stage) -> None:
        say(f"{stage.name}: {stage.so_far()}")

    def hide(self, stage: Stage) -> None:
        """A line in a log stays."""

    def note(self, message: str) -> None:
        say(message)
