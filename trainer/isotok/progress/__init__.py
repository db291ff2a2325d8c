"""How isotok warns, and how long-running work reports its progress.

All code warns by calling `warn`. Work reports to the `Progress` that it is given: a command gets
it from `terminal.open_progress`, and a Python call from `lines.python_progress`.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from isotok.errors import redacted

Advance = Callable[[int], None]
"""Reports the amount of a stage's work that was just done. Any thread may call it."""

_recorded: ContextVar[list[str]] = ContextVar("recorded_warnings")


class IsotokWarning(UserWarning):
    """The run goes on, but the result may not be what was meant.

    To stop at any such warning, make it an error:

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=isotok.IsotokWarning):
    ...     isotok.train(corpus="data", vocab_size=1000, decoder={"type": "Fuse"})
    Traceback (most recent call last):
    isotok.progress.IsotokWarning: This tokenizer would decode...
    """


def warn(message: str, *, recorded: str | None = None) -> None:
    """Issue an `IsotokWarning`. A command prints it on stderr, and run.json lists it.

    run.json may be published, so a message that names a corpus file gives `recorded` in its place.
    """
    _recorded.get([]).append(redacted(recorded or message))
    warnings.warn(redacted(message), IsotokWarning, stacklevel=2)


@contextmanager
def recording_warnings() -> Iterator[list[str]]:
    """Yield a list that gains each message that this thread passes to `warn`.

    Python's warning filters do not affect the list, and runs on other threads do not add to it.
    """
    messages: list[str] = []
    token = _recorded.set(messages)
    try:
        yield messages
    finally:
        _recorded.reset(token)


class Progress:
    """The receiver of a run's steps, stages and notes. This base class shows nothing.

    A stage is one stretch of work with its own rate, such as "Merging". A step is a group of
    stages, and is shown as its place in the plan, such as `[3/4]`.
    """

    def plan_steps(self, *names: str) -> None:
        """Name the steps of the run, in order."""

    def step(self, name: str) -> None:
        """Begin one of the planned steps. The stages that follow belong to it."""

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        """Show a stage while the body runs. `total` is the amount of work, if it is known."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Say something worth knowing that needs no action."""


class Forwarding(Progress):
    """A base for classes that observe progress and pass it on to `shown`."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def plan_steps(self, *names: str) -> None:
        self._shown.plan_steps(*names)

    def step(self, name: str) -> None:
        self._shown.step(name)

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        with self._shown.stage(name, total, unit) as advance:
            yield advance

    def note(self, message: str) -> None:
        self._shown.note(message)
