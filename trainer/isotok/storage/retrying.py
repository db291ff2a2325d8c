"""Retries calls to a remote store. Ctrl-C interrupts both a call and the wait between tries."""

import errno
import sys
from collections.abc import Callable
from typing import TypeVar

from isotok.common.stopping import call_interruptibly, calls_end_within, pause
from isotok.storage import stores

T = TypeVar("T")

RETRY_DELAYS = (0.25, 0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between tries. Sleeping here, and not in the client, lets Ctrl-C through."""

_CLEAN_UP_SECONDS = 2
_NOT_CLEANED_UP = "The store failed while the interrupted run was cleaning up."


def attempt(url: str, action: Callable[[stores.Store], T]) -> T:
    """Call `action` with the store that serves the URL. The action must be safe to repeat."""

    def call() -> T:
        return action(stores.connect(url))

    if isinstance(interrupt := sys.exception(), KeyboardInterrupt):
        return _clean_up(call, interrupt)
    delays = iter(RETRY_DELAYS)
    while True:
        try:
            return call_interruptibly(call)
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "No such object or bucket", url) from error
        except PermissionError as error:
            raise PermissionError(errno.EACCES, str(error), url) from error
        except OSError as error:
            if (delay := next(delays, None)) is None:
                reason = f"The store still fails after {len(RETRY_DELAYS) + 1} tries ({error})"
                raise OSError(errno.EIO, reason, url) from error
        pause(delay)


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
