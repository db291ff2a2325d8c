"""Calls to a function in another process of this machine, over a Unix socket.

One takes about 0.1 ms. A call through Ray takes 1.4 ms, or 7 ms by way of the object store.
"""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, NoReturn


class ChannelClosed(Exception):
    """The other process has ended."""


@dataclass(frozen=True)
class Channel:
    """One process serves a copy of this, and after that another makes calls, one at a time."""

    path: str
    secret: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def serve(self, function: Callable[..., object]) -> None:
        """Answer on a thread of its own, for as long as the caller stays connected."""
        listener = Listener(self.path, "AF_UNIX", authkey=self.secret)

        def answer() -> None:
            with _first_caller(listener) as connection, suppress(EOFError, OSError):
                while True:
                    arguments = connection.recv()
                    try:
                        outcome = function(*arguments)
                    except Exception as error:
                        outcome = error
                    connection.send(outcome)

        threading.Thread(target=answer, daemon=True).start()

    def call(self, *arguments: object) -> Callable[[], Any]:
        """Start a call. Gives a function that waits for its result, or raises its exception."""
        try:
            self._connection.send(arguments)
        except (OSError, EOFError):
            return _closed
        return self._result

    def _result(self) -> Any:
        try:
            outcome = self._connection.recv()
        except (OSError, EOFError):
            _closed()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    @cached_property
    def _connection(self) -> Connection:
        return Client(self.path, "AF_UNIX", authkey=self.secret)


def _first_caller(listener: Listener) -> Connection:
    """The first that knows the secret. The socket's file is removed once it has come."""
    with listener:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                return listener.accept()


def _closed() -> NoReturn:
    raise ChannelClosed("its process has ended")
