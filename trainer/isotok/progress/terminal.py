"""Progress on stderr: bars on a terminal, plain periodic lines in a log.

Rich is imported only where needed, to keep start-up fast.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from isotok.common.formatting import printable
from isotok.progress import Progress
from isotok.progress.lines import Logged, StageProgress


def say(message: str) -> None:
    """Print a command's message on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def open_progress(quiet: bool = False) -> Progress:
    """The progress of a command: bars if stderr is a terminal, else lines, and none if `quiet`."""
    if quiet:
        return Progress()
    return Bars() if sys.stderr.isatty() else Logged(say)


class Bars(Logged):
    """Draws a bar while a stage lasts. Imports rich late, since only a terminal needs it."""

    def __init__(self) -> None:
        from rich.console import Console

        super().__init__(say)
        self._stderr = Console(stderr=True)  # Nested stages must share one console.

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
