"""Run a command, and turn however it ends into a message and an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stderr, suppress
from typing import Any, TextIO, cast

from isotok.common import machine
from isotok.common.stopping import calls_end_within
from isotok.errors import IsotokError, explain, redacted
from isotok.progress import IsotokWarning
from isotok.progress.terminal import say

FAILURE = 1


class _Redacting:
    """A stream that hides URLs' credentials, also in usage errors, logs and tracebacks."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redacted(text) if isinstance(text, str) else text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def program() -> int:
    """The `isotok` executable: `main`, with tuning that would be wrong in a caller's process."""
    # NumPy's BLAS starts a spinning thread per core when imported, and we never call it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and vocabularies make many lasting objects and few cycles, so collect rarely.
    gc.set_threshold(500_000)
    machine.reuse_freed_memory()
    code: int | None = None

    @atexit.register  # It is registered before the handlers of Ray and others, so it runs last.
    def exit_at_once() -> None:
        """Skip the freeing of every module and object, which is a twentieth of a small run."""
        if code is not None:
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, AttributeError):  # A stream may be full, closed or None.
                    stream.flush()
            os._exit(code)

    try:
        code = main()
    finally:
        sys.stderr = _Redacting(sys.stderr)  # For the traceback that ISOTOK_TRACEBACK asks for.
    if not calls_end_within(0):
        # At a normal exit, Arrow would wait for its requests to a store that hangs.
        exit_at_once()
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    """Run an `isotok` command in this process, and return its exit code.

    Results go to stdout. Progress, warnings and errors go to stderr. An error is printed, not
    raised, unless the environment variable `ISOTOK_TRACEBACK` is set.

    Args:
        arguments: The words that follow `isotok` on a command line. By default, `sys.argv[1:]`.

    Returns:
        0 on success, 2 for a bad config or bad input, and 1 for any other failure.

    >>> from isotok.cli import main
    >>> main(["train", "--corpus", "data", "--vocab-size", "500", "-o", "out", "--quiet"])
    0
    >>> main(["train", "missing.yaml"])
    2
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), ExitStack() as undo:
            undo.enter_context(redirect_stderr(cast(TextIO, _Redacting(sys.stderr))))
            warnings.simplefilter("always", IsotokWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            if threading.current_thread() is threading.main_thread():
                # A scheduler's SIGTERM runs the same clean-up as Ctrl-C.
                previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
                undo.callback(signal.signal, signal.SIGTERM, previous)
            return _run(arguments)
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Python must not flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("ISOTOK_TRACEBACK"):
            raise
        say(f"error: {explain(error)}")
        return error.exit_code if isinstance(error, IsotokError) else FAILURE


def _run(arguments: Sequence[str] | None) -> int:
    # These imports are late, so that `main` handles Ctrl-C during them.
    import click

    from isotok.cli.commands import make_app

    words = list(sys.argv[1:] if arguments is None else arguments)
    app, code = make_app(*words[:1]), 0
    try:
        with app.make_context("isotok", words) as context:
            app.invoke(context)
    except click.ClickException as mistake:
        mistake.show()
        code = mistake.exit_code
    except click.exceptions.Exit as stop:
        code = stop.exit_code
    sys.stdout.flush()
    return code
