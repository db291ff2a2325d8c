"""Progress as lines of text, for a log or a notebook."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from isotok.common.formatting import duration, quantity
from isotok.errors import redacted
from isotok.progress import Advance, Progress

STAGE_LINE = re.compile(r"(\[\d+/\d+\] )?[A-Z][\w ]*: \d.*(\d s|\d min|/s|so far|left)")
"""Matches the lines that `StageProgress` makes, to find them in a job's log."""


class StageProgress:
    """The amount that a stage has done, and the lines of text that describe it."""

    def __init__(self, title: str, total: int | None, unit: str) -> None:
        self.title, self.total, self.unit = title, total, unit
        self.done = 0
        self._started = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, amount: int) -> None:
        with self._lock:
            self.done += amount

    def so_far(self) -> str:
        seconds, done = time.monotonic() - self._started, self.done
        if not done or not seconds:
            return f"{duration(seconds)} so far"
        amount, rate = quantity(done, self.unit), _rate(done / seconds, self.unit)
        if not self.total or done > self.total:
            return f"{amount} in {duration(seconds)}, {rate}"
        left = duration(seconds * (self.total - done) / done)
        return f"{amount} of {quantity(self.total, self.unit)}, {rate}, about {left} left"

    def line(self) -> str:
        return f"{self.title}: {self.so_far()}"

    def summary(self) -> str:
        seconds = time.monotonic() - self._started
        taken = f"{seconds:.1f} s" if seconds < 60 else duration(seconds)
        if not (self.done and self.unit and seconds):
            return f"{self.title}: {taken}"
        rate = _rate(self.done / seconds, self.unit)
        return f"{self.title}: {quantity(self.done, self.unit)} in {taken}, {rate}"


class Periodic(Progress):
    """Notes a stage's line every `period` seconds, and its summary when it ends."""

    period = 10.0
    _steps: tuple[str, ...] = ()
    _prefix = ""

    def plan_steps(self, *names: str) -> None:
        self._steps = names

    def step(self, name: str) -> None:
        self._prefix = f"[{self._steps.index(name) + 1}/{len(self._steps)}] "

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        stage = StageProgress(self._prefix + name, total, unit)
        with self.showing(stage):
            yield stage.advance

    @contextmanager
    def showing(self, stage: StageProgress) -> Iterator[None]:
        with _every(self.period, lambda: self.note(stage.line())):
            yield
        self.note(stage.summary())


class Logged(Periodic):
    """Passes each line to a function, such as a logger's `info`."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log

    def note(self, message: str) -> None:
        self._log(redacted(message))


class Notebook(Periodic):
    """Shows each stage as one line under a Jupyter cell, and rewrites that line in place."""

    period = 0.5

    def note(self, message: str) -> None:
        print(redacted(message), flush=True)

    @contextmanager
    def showing(self, stage: StageProgress) -> Iterator[None]:
        # Given as plain text, so that a name from the user is never read as HTML.
        display = sys.modules["IPython.display"].display
        shown = display({"text/plain": stage.line()}, raw=True, display_id=True)
        with _every(self.period, lambda: shown.update({"text/plain": stage.line()}, raw=True)):
            yield
        shown.update({"text/plain": stage.summary()}, raw=True)


def python_progress() -> Progress:
    """The progress of a Python call: lines in a notebook, and elsewhere log records at INFO."""
    import logging  # Imported late, to keep the commands' start-up fast.

    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    logger = logging.getLogger("isotok")
    if hasattr(shell, "kernel") and logger.level <= logging.INFO:
        return Notebook()
    return Logged(logger.info) if logger.isEnabledFor(logging.INFO) else Progress()


@contextmanager
def _every(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Call `action` from another thread while the body runs."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _rate(per_second: float, unit: str) -> str:
    return f"{quantity(per_second, unit)}/s" if per_second >= 10 else f"{per_second:.2g} {unit}/s"
