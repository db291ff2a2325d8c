"""Progress on stderr: bars on a terminal, plain periodic lines in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.cli.printing import printable, quantity, say
from isotok.progress import Advance, Progress


def open_progress(quiet: bool = False) -> Progress:
    """The kind of progress that suits stderr. When quiet, it shows only warnings."""
    if quiet:
        return Warnings()
    return Bars() if sys.stderr.isatty() else Lines()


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

    def summary(self) -> str:
        amount = f"{quantity(self.done, self.unit)} in " if self.done and self.unit else ""
        return f"{self.name}: {amount}{time.monotonic() - self._started:.1f} s"


class Warnings(Progress):
    """Prints warnings and nothing else."""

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
                say(f"{name}: {stage.so_far()}")

        ticker = threading.Thread(target=keep_showing, daemon=True)
        ticker.start()
        try:
            yield stage.advance
        finally:
            ended.set()
            ticker.join()
        self.note(stage.summary())

    def note(self, message: str) -> None:
        say(message)


class Bars(Lines):
    """A bar while a stage lasts. Only a run with a terminal waits for rich to be imported."""

    def __init__(self) -> None:
        from rich.console import Console

        self._stderr = Console(stderr=True)  # A stage within another must draw on the same one.

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def draw() -> Table:
            row, bar = Table.grid(padding=(0, 1)), ProgressBar(total, stage.done, width=40)
            row.add_row(Text(printable(name)), bar, Text(stage.so_far()))
            return row

        stage = Stage(name, total, unit)
        with Live(console=self._stderr, get_renderable=draw, transient=True, redirect_stdout=False):
            yield stage.advance
        self.note(stage.summary())
