"""Lets one run at a time change an output folder. A killed run does not keep the others out."""

import fcntl
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress

from isotok import storage
from isotok.errors import ConfigError, IsotokError

HIDDEN = ".isotok-"
"""The prefix of every temporary name that publishing puts in the folder."""

LEASE_SECONDS = 30.0
"""A run that holds a lease and changes nothing for this long is presumed dead."""

_LOCK, _LEASE = f"{HIDDEN}lock", ".lease"

Confirm = Callable[[], None]
"""A function that raises IsotokError if another run has taken the folder over."""


@contextmanager
def exclusive(output: str, wait: bool = True) -> Iterator[Confirm]:
    """Wait until no other run is changing the folder, and keep them out meanwhile.

    A run that needs the folder for long passes `wait=False`. It then raises ConfigError if a live
    run has the folder, and shows by itself that it is alive.
    """
    with ExitStack() as stack:
        if not storage.is_remote(output) and _take_lock(output, stack, wait):
            yield lambda: None
        else:
            yield stack.enter_context(_lease(output, wait))


def hidden_name() -> str:
    return f"{HIDDEN}{os.urandom(8).hex()}"


def hidden_files(output: str) -> list[storage.File]:
    """The leases and the staged files of all runs."""
    start = storage.join(output, HIDDEN)
    try:
        files = storage.list_files(output, lambda folder: folder.startswith(start))
    except FileNotFoundError as error:
        if not str(error.filename).startswith(start):
            raise
        return hidden_files(output)  # A run removed its staging while that was being listed.
    return [file for file in files if file.path.startswith(start)]


def _take_lock(output: str, stack: ExitStack, wait: bool) -> bool:
    """Hold a file lock until `stack` closes. Return False if the file system has no locks.

    The kernel releases the lock if the process dies.
    """
    os.makedirs(output, exist_ok=True)
    path = os.path.join(output, _LOCK)
    while True:
        lock = stack.enter_context(open(path, "ab"))  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _in_use(output) from None
        except OSError:  # File systems say so in many ways, some with numbers of their own.
            storage.delete(path)
            return False
        # The run that we waited for has deleted its file, so a lock on that keeps nobody out.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(lock.fileno()), os.stat(path)):
                stack.callback(storage.delete, path)
                return True
        lock.close()


@contextmanager
def _lease(output: str, wait: bool) -> Iterator[Confirm]:
    """Hold a lease: a small file that stands in for a lock, as in a bucket.

    A run writes its lease and then lists all leases. Of two runs that do so, at least one sees the
    other's lease, and withdraws its own.
    """
    own = storage.join(output, hidden_name() + _LEASE)

    def confirm() -> None:
        if storage.stat(own) is None:
            raise IsotokError(
                f"This run stalled while writing to {output}, and another has taken the folder "
                "over. Give each run its own output."
            )

    try:
        while True:
            storage.write_bytes(own, b"")
            if not set(_leases(hidden_files(output))) - {own}:
                break
            storage.delete(own)
            _wait_for_others(output, wait)
        with nullcontext() if wait else _renewing(own):
            yield confirm
    finally:
        with suppress(OSError):
            storage.delete(own)


@contextmanager
def _renewing(lease: str) -> Iterator[None]:
    """Rewrite a lease from time to time, so that other runs see a change."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                if storage.stat(lease):
                    storage.write_bytes(lease, os.urandom(8))

    thread = threading.Thread(target=renew, name="isotok-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(LEASE_SECONDS / 6)


def _in_use(output: str) -> ConfigError:
    return ConfigError(
        f"Another run is writing to {output}. Wait for it, or choose another output."
    )


def _wait_for_others(output: str, wait: bool) -> None:
    """Wait until the other leases are gone, and delete them if they expire first.

    Expiry goes by this machine's clock alone, since the clocks of other machines may be wrong.
    """
    seen, since = None, time.monotonic()
    while True:
        # Runs that met each other's leases must not come back at the same moment.
        time.sleep(random.uniform(0, LEASE_SECONDS / 30))
        files = hidden_files(output)
        if not _leases(files):
            return
        if files != seen:
            if not wait and set(_leases(files)) & set(_leases(seen or [])):
                raise _in_use(output)
            seen, since = files, time.monotonic()
        elif time.monotonic() - since > LEASE_SECONDS:
            for lease in _leases(files):
                storage.delete(lease)
            return


def _leases(files: list[storage.File]) -> list[str]:
    return [file.path for file in files if file.path.endswith(_LEASE)]
