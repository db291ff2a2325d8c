"""Attaches to a running Ray cluster, and checks that its nodes can run this build.

Ray is imported only where needed, to keep start-up fast.
"""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from isotok.engine.ray import private_api, shipping
from isotok.engine.ray.session import WORKER_VARIABLES, access_refused, environment, session
from isotok.errors import ConfigError, IsotokError, as_one_line
from isotok.progress import Progress


@contextmanager
def attached_ray(address: str, progress: Progress) -> Iterator[None]:
    """Connect to a cluster, and send this build of isotok to it if any node lacks one.

    Ray takes `py_modules` only when connecting, so sending the build needs a second connection.
    """
    _require_listener(os.environ.get("RAY_ADDRESS", address) if address == "auto" else address)
    runtime: dict[str, object] = {"env_vars": WORKER_VARIABLES}
    with _connected(address, runtime_env=runtime):
        if not _nodes_need_package(progress):
            yield
            return
    progress.note("Some nodes lack isotok, so this build is sent to them.")
    with tempfile.TemporaryDirectory(prefix="isotok-") as folder:
        package = os.fspath(shipping.copy_package(Path(folder)))
        with _connected(address, runtime_env=runtime | {"py_modules": [package]}):
            yield


def _nodes_need_package(progress: Progress) -> bool:
    """Refuse nodes that cannot run this build, and say whether it must be sent to any."""
    from ray import cloudpickle

    from isotok.engine.ray.tasks import on_every_node

    # The function's code is sent with the task, since a node may be unable to import it.
    cloudpickle.register_pickle_by_value(shipping)  # type: ignore[no-untyped-call]
    try:
        nodes = on_every_node(shipping.describe_machine)
    finally:
        cloudpickle.unregister_pickle_by_value(shipping)  # type: ignore[no-untyped-call]
    ours = shipping.describe_machine()
    for name, theirs in nodes.items():
        if problem := shipping.incompatibility(ours, theirs, name):
            raise IsotokError(problem)
    if not nodes:  # Nodes that join later may lack isotok, so the build is sent.
        progress.note("The cluster has no node with CPUs yet. Counting starts when one joins.")
    return not nodes or not all(node["build"] for node in nodes.values())


def _require_listener(address: str) -> None:
    """Fail at once on a dead address, which Ray would keep trying for minutes."""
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
    with environment(private_api.IMPORT_VARIABLES):
        from ray.exceptions import AuthenticationError

    with ExitStack() as stack:
        try:
            with environment(private_api.ATTACH_VARIABLES):
                stack.enter_context(session(address, **options))
        except AuthenticationError:
            raise access_refused(address) from None
        except (ConnectionError, RuntimeError) as error:
            reason = as_one_line(error)
            raise IsotokError(
                f"Cannot attach to the Ray cluster at {address}: {reason}. Run this on one of its "
                "nodes, or use `isotok submit`."
            ) from None
        yield
