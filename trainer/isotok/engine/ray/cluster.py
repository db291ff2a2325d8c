"""Attaches to a running Ray cluster, and sees that its nodes can run this build."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from isotok.engine.ray import node_check, shipping
from isotok.engine.ray.session import IMPORT_SETTINGS, WORKER_SETTINGS, environment, session
from isotok.errors import ConfigError, IsotokError, as_one_line
from isotok.progress import Progress

TOKEN_ADVICE = "Set RAY_AUTH_TOKEN to its token, or RAY_AUTH_MODE=disabled if it has none."


@contextmanager
def attached_ray(address: str, progress: Progress) -> Iterator[None]:
    _knock(os.environ.get("RAY_ADDRESS", address) if address == "auto" else address)
    runtime: dict[str, object] = {"env_vars": WORKER_SETTINGS}
    with _connected(address, runtime_env=runtime):
        if not check_nodes(progress):
            yield
            return
    progress.note("Some nodes lack isotok, so this build is sent to them.")
    with tempfile.TemporaryDirectory(prefix="isotok-") as folder:
        package = os.fspath(shipping.stage(Path(folder)))
        with _connected(address, runtime_env=runtime | {"py_modules": [package]}):
            yield


def check_nodes(progress: Progress) -> bool:
    """Refuse nodes that cannot run this build, and say whether it must be sent to any."""
    from ray import cloudpickle

    from isotok.engine.ray.tasks import on_every_node

    cloudpickle.register_pickle_by_value(node_check)  # type: ignore[no-untyped-call]
    try:
        nodes = on_every_node(node_check.describe)
    finally:
        cloudpickle.unregister_pickle_by_value(node_check)  # type: ignore[no-untyped-call]
    ours = node_check.describe()
    for name, theirs in nodes.items():
        if problem := node_check.objection(ours, theirs, name):
            raise IsotokError(problem)
    if not nodes:  # Those that come may lack it.
        progress.note("The cluster has no node with CPUs yet. Counting starts when one joins.")
    return not nodes or not all(facts["build"] for facts in nodes.values())


def _knock(address: str) -> None:
    """Ray would try a dead address for minutes."""
    if address == "auto" or "://" in address:
        return
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ConfigError(f"run.address is {address!r}. Write it as HOST:PORT, such as head:6379.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise IsotokError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. Check run.address, "
            "and that `ray start --head` is running there."
        ) from None


@contextmanager
def _connected(address: str, **options: object) -> Iterator[None]:
    with environment(IMPORT_SETTINGS):
        from ray.exceptions import AuthenticationError

    with ExitStack() as stack:
        try:
            # Or Ray refuses any setting that the enclosing job has too, even with the same value.
            with environment({"RAY_OVERRIDE_JOB_RUNTIME_ENV": "1"}):
                stack.enter_context(session(address, **options))
        except AuthenticationError:
            raise IsotokError(
                f"The Ray cluster at {address} refused access. {TOKEN_ADVICE}"
            ) from None
        except (ConnectionError, RuntimeError) as error:
            reason = as_one_line(error)
            raise IsotokError(
                f"Cannot attach to the Ray cluster at {address}: {reason}. Run this on one of its "
                "nodes, or use `isotok submit`."
            ) from None
        yield
