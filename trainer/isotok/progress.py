"""The interface through which long-running work reports progress, notes and warnings."""

import warnings
from collections.abc import Callable, Iterator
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
