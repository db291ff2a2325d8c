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
    if sys.stderr.isatty():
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
                self.show(stage)

        ticker = threading.Thread(target=keep_showing, daemon=True)
        ticker.start()
        try:
            yield stage.advance
        finally:
            ended.set()
            ticker.join()
            self.hide(stage)
        self.note(stage.summary())

    def show(self, stage: Stage) -> None:
        say(f"{stage.name}: {stage.so_far()}")

    def hide(self, stage: Stage) -> None:
        """A line that was logged cannot be taken back."""

    def note(self, message: str) -> None:
        say(message)


class Bars(Lines):
    """A bar for each stage that lasts long enough to be seen."""

    period = 0.2

    def __init__(self) -> None:
        import rich.console  # Imported here, because a run with no terminal need not wait for it.
        import rich.progress

        self._tasks: dict[Stage, rich.progress.TaskID] = {}
        self._lock = threading.Lock()
        self._display = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TextColumn("{task.fields[so_far]}", markup=False),
            console=rich.console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )

    def show(self, stage: Stage) -> None:
        with self._lock:
            if stage not in self._tasks:
                name = printable(stage.name)
                self._tasks[stage] = self._display.add_task(name, total=stage.total, so_far="")
                self._display.start()
            task = self._tasks[stage]
            self._display.update(task, completed=stage.done, so_far=stage.so_far(), refresh=True)

    def hide(self, stage: Stage) -> None:
        with self._lock:
            if stage in self._tasks:
                self._display.remove_task(self._tasks.pop(stage))
                if not self._tasks:
                    self._display.stop()
