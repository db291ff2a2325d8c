"""The interface through which long-running work reports progress, notes and warnings."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Advance = Callable[[int], None]


class IsotokWarning(UserWarning):
    """The run goes on, but the result may not be what was meant."""


class Progress:
    """Shows nothing but warnings. Subclasses show the rest."""

    def step(self, number: int, steps: int) -> None:
        """The stages from here on belong to this step. A step may have any number of them."""

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        """Yield a function that any thread may call with the amount it has just done."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Say something worth knowing that needs no action."""

    def warn(self, message: str) -> None:
        warnings.warn(message, IsotokWarning, stacklevel=2)


class Forwarding(Progress):
    """Passes everything on to another."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def step(self, number: int, steps: int) -> None:
        self._shown.step(number, steps)

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        with self._shown.stage(name, total, unit) as advance:
            yield advance

    def note(self, message: str) -> None:
        self._shown.note(message)

    def warn(self, message: str) -> None:
        self._shown.warn(message)


def quantity(amount: float, unit: str) -> str:
    """Such as `1.2 GB` or `32,768 tokens`."""
    if unit not in ("B", "bytes"):
        return f"{amount:,.0f} {unit}".strip()
    for prefix in ("", "k", "M", "G", "T"):
        if amount < 999.95 or prefix == "T":
            break
        amount /= 1000
    return f"{amount:,.1f} {prefix}B" if prefix else f"{amount:.0f} B"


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
