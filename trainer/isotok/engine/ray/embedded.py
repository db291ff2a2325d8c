"""Starts a private Ray: loopback only, no outside request, nothing in HOME, nothing left behind.

Stock Ray does otherwise, and has no public switch for some of it. Every private name that isotok
uses is in this module, and if one is gone, Ray is not started.
"""

import os
import pkgutil
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from isotok.engine import machine
from isotok.engine.ray import idle_agent
from isotok.engine.ray.session import IMPORT_SETTINGS, WORKER_SETTINGS, environment, session
from isotok.errors import IsotokError, as_one_line


def _do_nothing(*_: object, **__: object) -> None:
    return None


def _idle_agent(*_: object) -> list[str]:
    return [sys.executable, "-I", "-S", idle_agent.__file__]


_NODE = "ray._private.node:Node"
_REPLACEMENTS: dict[tuple[str, str], object] = {
    # Its usage reporter asks cloud metadata addresses even when reporting is off.
    (_NODE, "start_api_server"): _do_nothing,
    (_NODE, "start_monitor"): _do_nothing,
    (_NODE, "start_log_monitor"): _do_nothing,
    # With no dashboard, this starts the command lines of the node's two agents and no others.
    ("ray._private.services", "_build_python_executable_command_memory_profileable"): _idle_agent,
    # The variables for these are read on import, which may have happened already.
    ("ray._private.ray_constants", "ENABLE_RAY_CLUSTER"): False,
    ("ray._private.ray_constants", "RAY_ENABLE_UV_RUN_RUNTIME_ENV"): False,
}

_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this binds loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ADDRESS": None,
    **WORKER_SETTINGS,
}

_LONGEST_TEMP_PATH = 24  # Ray adds about 80 bytes for its sockets, whose paths end at 107.
_SMALLEST_STORE = 80 * 2**20


class CannotEmbed(IsotokError):
    """Ray was not started, and nothing of it is left."""


@contextmanager
def embedded_ray(workers: int, memory: int | None, spill_folder: str | None) -> Iterator[None]:
    _ensure_token()
    temporary = tempfile.gettempdir()
    with ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(
                prefix="isotok-",
                dir=temporary if len(os.fsencode(temporary)) <= _LONGEST_TEMP_PATH else "/tmp",
                ignore_cleanup_errors=True,
            )
        )
        if spill_folder:
            os.makedirs(spill_folder, exist_ok=True)
        spill = stack.enter_context(tempfile.TemporaryDirectory(prefix="isotok-", dir=spill_folder))
        search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with environment(_SETTINGS | IMPORT_SETTINGS | search_path), _restrained(stack):
            stack.enter_context(
                session(
                    "local",
                    num_cpus=workers,
                    num_gpus=0,
                    resources={"TPU": 0},  # Or a TPU's details are sought at a metadata address.
                    include_dashboard=False,
                    object_store_memory=_store_size(memory),
                    object_spilling_directory=spill,
                    _temp_dir=folder,
                    _skip_env_hook=True,
                    _system_config={"task_oom_retries": 3, "enable_metrics_collection": False},
                )
            )
        yield


def _store_size(memory: int | None) -> int | None:
    return max(machine.usable_memory(memory) // 8, _SMALLEST_STORE) if memory else None


def _ensure_token() -> None:
    """With no token at hand, Ray would write one to HOME.

    Ours stays in the environment, because Ray keeps the first token it reads until the process
    ends, and a later `ray.init()` must hand the same one to its children.
    """
    given = "RAY_AUTH_TOKEN" in os.environ or "RAY_AUTH_TOKEN_PATH" in os.environ
    if not given and not os.path.exists(Path("~/.ray/auth_token").expanduser()):
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)


@contextmanager
def _restrained(clean_up: ExitStack) -> Iterator[None]:
    """While Ray starts. A start that fails or is interrupted would leave its processes running."""

    def start_head_processes(node: Any) -> None:
        clean_up.callback(node.kill_all_processes, check_alive=False, wait=True)
        originals["start_head_processes"](node)

    originals: dict[str, Any] = {}
    replacements = _REPLACEMENTS | {(_NODE, "start_head_processes"): start_head_processes}
    with ExitStack() as stack:
        for (path, name), replacement in replacements.items():
            try:
                owner = pkgutil.resolve_name(path)
                originals[name] = getattr(owner, name)
            except (ImportError, AttributeError) as error:
                raise CannotEmbed(
                    f"This version of Ray cannot be kept from reaching the network ({error}), so "
                    "it was not started. Use run.executor: local, give run.address, or install "
                    "ray 2.61."
                ) from None
            stack.callback(setattr, owner, name, originals[name])
            setattr(owner, name, replacement)
        try:
            yield
        except Exception as error:
            reason = as_one_line(error)
            raise CannotEmbed(f"Ray failed to start: {reason}. Use run.executor: local.") from error
