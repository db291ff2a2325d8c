"""Every private or undocumented name of Ray that isotok uses.

An embedded Ray cannot be kept off the network without them, so it starts only on a tested version.
Attaching and submitting use them as refinements, and work on a Ray that has dropped them.

Ray also runs this file as a script (see `_idle_agent`), so it imports only the standard library.
"""

import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# To widen the range, run tests/engine/ and `make test-cluster` on the new version.
OLDEST_TESTED, NEWEST_TESTED = (2, 61), (2, 61)
TESTED_REQUIREMENT = "ray[default]>={}.{},<{}.{}".format(
    *OLDEST_TESTED, NEWEST_TESTED[0], NEWEST_TESTED[1] + 1
)

# Ray reads these variables when it is imported.
IMPORT_VARIABLES = {
    # Under `uv run`, Ray would upload the whole working directory.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # On SIGTERM, Ray would print a native stack trace and abort.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}

# Ray keeps results below this size in the driver, where a shuffle's blocks must not pile up.
WORKER_VARIABLES = {"RAY_max_direct_call_object_size": "2048"}
# An actor's answers are used at once, and a trip through the object store would take milliseconds.
ACTOR_VARIABLES = {"RAY_max_direct_call_object_size": str(2**23)}

# Inside a job, Ray would refuse a setting that the job has too, even with the same value.
ATTACH_VARIABLES = {"RAY_OVERRIDE_JOB_RUNTIME_ENV": "1"}

# Despite its name, this makes Ray listen on loopback on Linux too.
EMBEDDED_VARIABLES = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

# Ray's public `get_log` requests this too, but only from a machine inside the cluster.
LOG_FILE_ENDPOINT = "/api/v0/logs/file"


class UnsupportedRay(Exception):
    """The installed Ray is not known to be safe to embed. The message says why."""


def is_inside_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def is_client() -> bool:
    """Whether this process has called `ray.init("ray://...")`."""
    client = sys.modules.get("ray.util.client")
    return client is not None and bool(client.ray.is_connected())


def nodes_holding(reference: Any) -> list[str]:
    """The ids of the nodes that hold an object, or none if this Ray cannot tell."""
    locate = getattr(sys.modules.get("ray.experimental"), "get_local_object_locations", None)
    known = locate([reference]) if locate and not is_client() else {}
    return [node for location in known.values() for node in location["node_ids"]]


def jobs_client(url: str, timeout: tuple[float, float]) -> Any:
    """Ray's Jobs API client, with a timeout on every request and no log line for each upload."""
    from ray.job_submission import JobSubmissionClient

    class Client(JobSubmissionClient):
        def _do_request(self, *arguments: Any, **options: Any) -> Any:
            options.setdefault("timeout", timeout)
            return super()._do_request(*arguments, **options)

    for name in ("ray.dashboard.modules.dashboard_sdk", "ray._private.runtime_env.packaging"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return Client(url)


def send_messages_to_stderr() -> Callable[[], None]:
    """Keep Ray's reports of dead workers and nodes off stdout. Returns the call that undoes it."""
    worker: Any = sys.modules.get("ray._private.worker")
    if (original := getattr(worker, "print_to_stdstream", None)) is None:
        return lambda: None

    def print_to_stderr(data: dict[str, Any], *arguments: Any, **options: Any) -> None:
        original(data | {"is_err": True}, *arguments, **options)

    worker.print_to_stdstream = print_to_stderr
    return lambda: setattr(worker, "print_to_stdstream", original)


def is_tested(version: str) -> bool:
    """Whether isotok was tested with this minor version of Ray."""
    return OLDEST_TESTED <= tuple(map(int, version.split(".")[:2])) <= NEWEST_TESTED


def embedded_options(temp_folder: str) -> dict[str, Any]:
    """The private arguments of `ray.init`."""
    return {
        "_temp_dir": temp_folder,
        "_skip_env_hook": True,
        # By default, a task that is killed for its memory is retried without limit.
        "_system_config": {"task_oom_retries": 3, "enable_metrics_collection": False},
    }


@contextmanager
def patched_for_embedding(clean_up: ExitStack) -> Iterator[None]:
    """Within this, `ray.init` starts only the processes that tasks need, and only on loopback.

    A start that fails or is interrupted leaves its processes running, so `clean_up` ends them.
    """
    import ray

    if not is_tested(ray.__version__):
        raise UnsupportedRay(f"isotok was not tested with Ray {ray.__version__}")

    def start_head_processes(node: Any) -> None:
        clean_up.callback(node.kill_all_processes, check_alive=False, wait=True)
        originals["start_head_processes"](node)

    def skip(*_: object, **__: object) -> None:
        return None

    originals: dict[str, Any] = {}
    patches: dict[str, object] = {
        "node.Node.start_head_processes": start_head_processes,
        # The API server asks cloud metadata addresses even when usage reports are off.
        "node.Node.start_api_server": skip,
        "node.Node.start_monitor": skip,
        "node.Node.start_log_monitor": skip,
        # With no dashboard, only the node's two agents get their command from this function.
        "services._build_python_executable_command_memory_profileable": (
            lambda *_: [sys.executable, "-I", "-S", __file__]
        ),
        # These mirror variables above, in case the user's program imported Ray before we set them.
        "ray_constants.ENABLE_RAY_CLUSTER": False,
        "ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
    }
    with ExitStack() as undo:
        for path, replacement in patches.items():
            owner_path, _, name = f"ray._private.{path}".rpartition(".")
            try:
                owner = pkgutil.resolve_name(owner_path)
                originals[name] = getattr(owner, name)
            except (ImportError, AttributeError):
                raise UnsupportedRay(f"This Ray has no {owner_path}.{name}") from None
            undo.callback(setattr, owner, name, originals[name])
            setattr(owner, name, replacement)
        yield


def _idle_agent() -> None:
    """Stand in for a node's dashboard agent or runtime environment agent, and do nothing.

    An embedded Ray needs neither. The real ones take seconds to load, and the node aborts if they
    have not reported their ports in 15 s, which happens on a busy machine.
    """
    options = dict(argument.split("=", 1) for argument in sys.argv if "=" in argument)
    # Ray reads -1 as "not served". It insists on a real number for the last, but never calls it.
    ports = {
        "dashboard_agent_listen_port": -1,
        "metrics_agent_port": -1,
        "metrics_export_port": -1,
        "runtime_env_agent_port": 9,
    }
    for name, port in ports.items():
        path = os.path.join(options["--session-dir"], f"{name}_{options['--node-id']}")
        with open(partial := f"{path}.{os.getpid()}", "w") as file:
            file.write(str(port))
        os.replace(partial, path)
    sys.stdin.read()  # The node holds the other end of this pipe for as long as it lives.


if __name__ == "__main__":
    _idle_agent()
