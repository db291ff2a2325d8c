"""Starts a private Ray: loopback only, no outside request, nothing in HOME, nothing left behind."""

import fcntl
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from isotok.common import machine
from isotok.engine.ray import private_api
from isotok.engine.ray.session import WORKER_VARIABLES, environment, session, token_file
from isotok.errors import IsotokError, as_one_line

_LONGEST_TEMP_PATH = 24  # Ray adds about 80 bytes for its sockets, whose paths end at 107.
_SMALLEST_OBJECT_STORE = 80 * 2**20
_LARGEST_OBJECT_STORE_ON_MACOS = 2 * 2**30  # Ray refuses a larger one.
_LOCK = "embedded-ray.lock"


@contextmanager
def embedded_ray(workers: int, memory: int | None, spill_folder: str | None) -> Iterator[None]:
    _ensure_token()
    variables = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ADDRESS": None,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        **WORKER_VARIABLES,
        **private_api.IMPORT_VARIABLES,
        **private_api.EMBEDDED_VARIABLES,
    }
    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
    store = max(machine.usable_memory(memory) // 8, _SMALLEST_OBJECT_STORE) if memory else None
    if store and sys.platform == "darwin":
        store = min(store, _LARGEST_OBJECT_STORE_ON_MACOS)
    if spill_folder:
        os.makedirs(spill_folder, exist_ok=True)
    with (
        _temporary_folder(tempfile.gettempdir() if is_short else "/tmp") as temp_folder,
        _temporary_folder(spill_folder or tempfile.gettempdir()) as spill,
        ExitStack() as stack,
    ):
        connection = session(
            "local",
            num_cpus=workers,
            num_gpus=0,
            resources={"TPU": 0},  # Ray would ask a metadata address about any TPU that it finds.
            include_dashboard=False,
            object_store_memory=store,
            object_spilling_directory=spill,
            **private_api.embedded_options(temp_folder),
        )
        try:
            with environment(variables), private_api.patched_for_embedding(stack):
                stack.enter_context(connection)
        except private_api.UnsupportedRay as error:
            raise IsotokError(
                f"{error}, so an embedded Ray might reach the network, and was not started. Use "
                "run.executor: local, give run.address, or run: "
                f"pip install '{private_api.TESTED_REQUIREMENT}'"
            ) from None
        except Exception as error:
            reason = as_one_line(error)
            raise IsotokError(f"Ray failed to start: {reason}. Use run.executor: local.") from error
        yield


@contextmanager
def _temporary_folder(parent: str) -> Iterator[str]:
    """Make a folder that is locked while in use, and remove the folders of killed runs."""
    # A shared disk may keep locks for each host apart, so only this host's folders are judged.
    name = f"{os.uname().nodename}.{_LOCK}"
    for folder in Path(parent).glob("isotok-*"):
        with suppress(OSError), open(folder / name, "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
    made = tempfile.TemporaryDirectory(prefix="isotok-", dir=parent, ignore_cleanup_errors=True)
    with made as own, open(os.path.join(own, _LOCK), "wb") as held:
        with suppress(OSError):  # If locking fails, the file keeps a name that no run looks for.
            fcntl.flock(held, fcntl.LOCK_EX)
            os.rename(held.name, os.path.join(own, name))
        yield own


def _ensure_token() -> None:
    """Make up a token if the user has none, because Ray would write one to HOME.

    The token stays in the environment. Ray keeps the first token that it reads until the process
    ends, and a later `ray.init()` must hand the same token to its children.
    """
    if "RAY_AUTH_TOKEN" not in os.environ and token_file() is None:
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
