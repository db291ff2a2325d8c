"""Retries calls to a remote store. Ctrl-C interrupts both a call and the wait between tries."""

import errno
import sys
from collections.abc import Callable
from typing import TypeVar

from isotok.common.stopping import call_interruptibly, calls_end_within, pause
from isotok.storage import stores
from isotok.storage.stores.refusals import Unavailable

T = TypeVar("T")

RETRY_DELAYS = (0.25, 0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between tries. Sleeping here, and not in the client, lets Ctrl-C through."""

_LONGEST_WAIT = 600  # Seconds, however long a store asks for. The hub's quotas last 300.
_TRIES_OF_UNPROVEN_CREDENTIALS = 3
_CLEAN_UP_SECONDS = 2
_NOT_CLEANED_UP = "The store failed while the interrupted run was cleaning up."

_has_served: set[tuple[str, str]] = set()  # The hosts and buckets that have let this process in.


def attempt(url: str, action: Callable[[stores.Store], T]) -> T:
    """Call `action` with the store that serves the URL. The action must be safe to repeat."""

    def call() -> T:
        store = stores.connect(url)
        try:
            result = action(store)
        except PermissionError:
            if not store.is_anonymous:
                stores.discard(store)  # Its token may have expired or been revoked.
            raise
        _has_served.add(stores.root_of(url))
        return result

    if isinstance(interrupt := sys.exception(), KeyboardInterrupt):
        return _clean_up(call, interrupt)
    tries = 0
    while True:
        tries += 1
        is_last, asked = tries > len(RETRY_DELAYS), 0.0
        try:
            return call_interruptibly(call)
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "No such object or bucket", url) from error
        except PermissionError as error:
            is_proven = stores.root_of(url) in _has_served
            if is_last or (not is_proven and tries >= _TRIES_OF_UNPROVEN_CREDENTIALS):
                raise PermissionError(errno.EACCES, str(error), url) from error
        except OSError as error:
            if is_last:
                reason = f"The store still fails after {tries} tries ({error})"
                raise OSError(errno.EIO, reason, url) from error
            if isinstance(error, Unavailable):
                asked = min(error.seconds, _LONGEST_WAIT)
        pause(max(RETRY_DELAYS[tries - 1], asked))


def _clean_up(call: Callable[[], T], interrupt: KeyboardInterrupt) -> T:
    """Make a call that cleans up after Ctrl-C, with one short try.

    If the try fails, a note on the interrupt makes later clean-up calls give up at once.
    """
    if _NOT_CLEANED_UP not in getattr(interrupt, "__notes__", ()):
        try:
            # A write that was left behind must not land after the call that undoes it.
            if calls_end_within(_CLEAN_UP_SECONDS):
                return call_interruptibly(call, _CLEAN_UP_SECONDS)
        except FileNotFoundError:
            raise
        except OSError:
            pass
        interrupt.add_note(_NOT_CLEANED_UP)
    raise interrupt
