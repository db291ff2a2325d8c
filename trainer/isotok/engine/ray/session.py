"""Connects this process to Ray for a while, and leaves the process as it was.

Ray is imported only where needed, to keep start-up fast.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from isotok.engine.ray import private_api
from isotok.errors import ConfigError, IsotokError

WORKER_VARIABLES = {
    "OPENBLAS_NUM_THREADS": "1",  # Importing NumPy would start a spinning thread for each core.
    **private_api.WORKER_VARIABLES,
}


def require_ray(remedy: str) -> None:
    """Raise ConfigError if Ray is not installed, as on a platform for which it has no wheel."""
    if find_spec("ray") is None:
        raise ConfigError(
            "Ray is not installed. isotok brings it only where Ray has wheels: Python 3.11 to 3.14 "
            "on x86-64 Linux, Arm Linux and Apple silicon. This is Python "
            f"{sys.version_info.major}.{sys.version_info.minor} on {os.uname().machine} "
            f"{os.uname().sysname}. {remedy}, or install '{private_api.TESTED_REQUIREMENT}' on "
            "one of those."
        )


def token_file() -> Path | None:
    """The file in which Ray looks for a token when RAY_AUTH_TOKEN is not set."""
    if "RAY_AUTH_TOKEN_PATH" in os.environ:
        return Path(os.environ["RAY_AUTH_TOKEN_PATH"])
    default = Path("~/.ray/auth_token").expanduser()
    return default if os.path.exists(default) else None


def access_refused(address: str) -> IsotokError:
    return IsotokError(
        f"The Ray cluster at {address} refused access. Set RAY_AUTH_TOKEN to its token, or "
        "RAY_AUTH_MODE=disabled if it has none."
    )


@contextmanager
def environment(settings: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables for a while. None removes one."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in settings}
    apply(settings)
    try:
        yield
    finally:
        apply(before)


@contextmanager
def session(address: str, **options: Any) -> Iterator[None]:
    """Call `ray.init` with these arguments, and `ray.shutdown` at the end."""
    with environment(private_api.IMPORT_VARIABLES):
        import ray

    restore_messages = private_api.send_messages_to_stderr()
    try:
        # Ray would leave `breakpoint()` pointing at its own debugger.
        debugger = {"PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT")}
        with _sigterm_handler_restored(), environment(debugger):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        yield
    finally:
        with _sigterm_handler_restored():
            ray.shutdown(wait_for_processes=True)
        restore_messages()


@contextmanager
def _sigterm_handler_restored() -> Iterator[None]:
    """Put back the handler that Ray replaces when it starts and when it stops."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except SystemExit as stop:
        if stop.code == signal.SIGTERM:  # SIGTERM arrived while Ray's handler was in place.
            raise KeyboardInterrupt from None
        raise
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
