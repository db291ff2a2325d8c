"""Run a command, and turn however it ends into a message and an exit code."""

import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from isotok.cli.printing import say
from isotok.errors import IsotokError
from isotok.progress import IsotokWarning

FAILURE = 1


def program() -> int:
    """`main`, in a process that is ours alone and can be tuned for a short life."""
    # NumPy's BLAS starts a spinning thread per core when imported, and we never call it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports and vocabularies make many objects that live on, and next to no cycles.
    gc.set_threshold(50_000)
    code = main()
    gc.freeze()
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    """0 on success, 2 for a bad config or input, 1 for anything else."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _sigterm_as_interrupt(), _plain_warnings():
            return _run(arguments)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python must not try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("ISOTOK_TRACEBACK"):
            raise
        say(f"error: {_explain(error)}")
        return error.exit_code if isinstance(error, IsotokError) else FAILURE


def _run(arguments: Sequence[str] | None) -> int:
    from isotok.cli.app import app

    try:
        app(args=arguments, prog_name="isotok")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:  # How typer reports an interrupt.
            raise KeyboardInterrupt from None
        sys.stdout.flush()
        return int(stop.code or 0)
    return 0


def _explain(error: BaseException) -> str:
    match error:
        case IsotokError():
            return str(error)
        case KeyboardInterrupt():
            return "Interrupted."
        case MemoryError():
            return "Out of memory. Set run.memory to a budget that fits, or raise min_word_count."
        case OSError(strerror=str(reason), filename=str(path)):
            return f"{path}: {reason}."
        case _:
            return f"{type(error).__name__}: {error}. ISOTOK_TRACEBACK=1 shows where."


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """Let a scheduler's SIGTERM run the same clean-up as Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", IsotokWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield
