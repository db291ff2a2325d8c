"""Progress on stderr: bars on a terminal, plain periodic lines in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.cli.printing import printable, say
from isotok.progress import Progress
from isotok.progress.lines import Periodic, StageProgress


def open_progress(quiet: bool = False) -> Progress:
    """The kind of progress that suits stderr. When quiet, it shows only warnings."""
    if quiet:
        return Warnings()
    return Bars() if sys.stderr.isatty() else Lines()


class Warnings(Progress):
    """Prints warnings and nothing else."""

    def warn(self, message: str) -> None:
        say(f"warning: {message}")


class Lines(Warnings, Periodic):
    """A line when a stage ends, and one every so often while it lasts."""

    def note(self, message: str) -> None:
        say(message)


class Bars(Lines):
    """A bar while a stage lasts. Only a run with a terminal waits for rich to be imported."""

    def __init__(self) -> None:
        from rich.console import Console

        self._stderr = Console(stderr=True)  # A stage within another must draw on the same one.

    @contextmanager
    def showing(self, stage: StageProgress) -> Iterator[None]:
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def draw() -> Table:
            row, bar = Table.grid(padding=(0, 1)), ProgressBar(stage.total, stage.done, width=20)
            row.add_row(Text(printable(stage.title)), bar, Text(stage.so_far()))
            return row

        with Live(console=self._stderr, get_renderable=draw, transient=True, redirect_stdout=False):
            yield
        self.note(stage.summary())
