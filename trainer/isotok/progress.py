"""The interface through which long-running work reports progress, notes and warnings."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Advance = Callable[[int], None]


class IsotokWarning(UserWarning):
    """The run goes on, but the result may not be what was meant."""


class Progress:
    """Shows nothing but warnings. The command line has subclasses that show the rest."""

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        """Yield a function that any thread may call with the amount it has just done."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Say something worth knowing that needs no action."""

    def warn(self, message: str) -> None:
        warnings.warn(message, IsotokWarning, stacklevel=2)


def visible(text: str) -> str:
    """Text from users' files, escaped so that it stays on one line and cannot move the cursor."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def columns(rows: Sequence[Sequence[str]], left: int) -> str:
    """A table of users' text. The first `left` columns are aligned left, and the rest right."""
    from rich.cells import cell_len

    padded = []
    for number, column in enumerate(zip(*rows, strict=True)):
        cells = list(map(visible, column))
        width, pad = max(map(cell_len, cells)), str.ljust if number < left else str.rjust
        padded.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))
