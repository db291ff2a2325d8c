"""Connects this process to Ray for a while, and leaves the process as it was."""

import logging
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# Ray reads these when it is imported.
IMPORT_SETTINGS = {
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Or `uv run` uploads the whole working directory.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # Or SIGTERM prints a native stack and aborts.
}

WORKER_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # Or importing NumPy starts a spinning thread for each core.
    # Results below this size are sent to the driver, where partial counts must not pile up.
    "RAY_max_direct_call_object_size": "2048",
}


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
    with environment(IMPORT_SETTINGS):
        import ray

    try:
        # Ray would leave `breakpoint()` pointing at its own debugger.
        debugger = {"PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT")}
        with _own_sigterm_handler(), environment(debugger):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        yield
    finally:
        with _own_sigterm_handler():
            ray.shutdown(wait_for_processes=True)


@contextmanager
def _own_sigterm_handler() -> Iterator[None]:
    """Put back the handler that Ray replaces when it starts and when it stops."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except SystemExit as stop:
        if stop.code == signal.SIGTERM:  # It came while Ray's handler was in place.
            raise KeyboardInterrupt from None
        raise
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
