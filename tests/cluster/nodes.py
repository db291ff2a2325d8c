"""A real Ray cluster on loopback: a head with the Jobs server, and nodes that come and go."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import psutil

from isotok.engine.ray import private_api

NOWHERE = "http://127.0.0.1:9"

# `ray start --address` would bind the machine's routable address, so nodes join as those of
# ray.cluster_utils do, which stay on loopback. Only the head needs a dashboard agent, for its jobs.
JOIN = """
import signal, sys
from ray._private import services
from ray._private.node import Node
from ray._private.parameter import RayParams

_, head, folder, port, idle_agent, object_store = sys.argv
services._build_python_executable_command_memory_profileable = lambda process, _: (
    [sys.executable, idle_agent] if process == "dashboard_agent" else [sys.executable]
)
options = RayParams(
    gcs_address=head, node_ip_address="127.0.0.1", num_cpus=1, num_gpus=0, resources={"TPU": 0},
    object_store_memory=int(object_store), min_worker_port=0, max_worker_port=0,
    temp_dir=folder, include_log_monitor=False, runtime_env_agent_port=int(port),
)
node = Node(options, head=False)
print("joined")
signal.pause()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.1)
    return found


def family(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def having(word, processes):
    """Those with this in their command line."""
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found += [process] if word in " ".join(process.cmdline()) else []
    return found


def raylets(processes):
    """The options of each, by its node's id. Process ids would count too many, since a raylet's
    child has the same command line until it calls exec.
    """
    found = {}
    for process in processes:
        with contextlib.suppress(psutil.Error):
            given = dict(word.split("=", 1) for word in process.cmdline() if "=" in word)
            if "--raylet_socket_name" in given:
                found[given["--node_id"]] = given
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def guarded_environment(home):
    """For `ray start`, on top of the settings of tests/helpers/ray_guard.py."""
    # The dashboard asks cloud metadata addresses unless it finds this file. Should that change,
    # the proxy keeps the request on this machine.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    assert (
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
        == os.environ["RAY_USAGE_STATS_ENABLED"]
        == "0"
    )
    return os.environ | {
        "HOME": str(home),
        "http_proxy": NOWHERE,
        "https_proxy": NOWHERE,
        "no_proxy": "127.0.0.1,localhost",
        "OPENBLAS_NUM_THREADS": "1",
        "RAY_enable_metrics_collection": "0",
    }


def python_without_isotok(folder):
    """An interpreter with every installed library but ours, as on a stock Ray image."""
    venv.create(folder, symlinks=True)
    (libraries,) = folder.glob("lib/python*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "isotok" not in entry.name:
            (libraries / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


class HeadPorts:
    """A raylet aborts unless its agents report their ports within 15 s, which a busy machine can
    miss. So all are given in advance, and the one that it waits for regardless is reported here.
    """

    def __init__(self):
        others = (
            "dashboard-agent-grpc",
            "metrics-export",
            "ray-client-server",
            "runtime-env-agent",
        )
        self.agent = free_port()
        self.options = [f"--{name}-port={free_port()}" for name in others]
        self.options.append(f"--dashboard-agent-listen-port={self.agent}")

    def report_to(self, processes):
        """False if the raylet is not yet among them."""
        found = raylets(processes)
        for node, given in found.items():
            draft = Path(given["--session_dir"], "port")
            draft.write_text(str(self.agent))
            draft.replace(draft.with_name(f"dashboard_agent_listen_port_{node}"))
        return bool(found)


class Cluster:
    def __init__(self, object_store=200_000_000):
        self.object_store = object_store
        """The bytes of each worker node's object store."""
        self.folder = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))  # Socket paths are short.
        self.python = python_without_isotok(self.folder / "venv")
        self.port, self.jobs_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://127.0.0.1:{self.jobs_port}"
        self._numbers = itertools.count()
        self.nodes = {}
        """By name, which is also the node's S3 access key."""
        self.environment = guarded_environment(self.folder)
        for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
            self.environment.pop(name, None)
        self.environment["PATH"] = f"{self.python.parent}{os.pathsep}{os.environ['PATH']}"

    def start_head(self, cpus=0, autoscaler="--no-monitor"):
        ports = HeadPorts()
        options = ["--head", "--block", autoscaler, "--include-log-monitor=false"]
        options += ["--disable-usage-stats", f"--num-cpus={cpus}", "--num-gpus=0"]
        options += ['--resources={"TPU": 0}', "--min-worker-port=0", "--max-worker-port=0"]
        options += ["--node-ip-address=127.0.0.1", "--dashboard-host=127.0.0.1"]
        options += [f"--port={self.port}", f"--dashboard-port={self.jobs_port}"]
        options += ports.options
        options += [f"--temp-dir={self.folder}", "--object-store-memory=200000000"]
        self._start("head", ["-m", "ray.scripts.scripts", "start", *options], {})
        self._wait("head", lambda: ports.report_to(self.processes()))
        self._wait("head", lambda: answers(ports.agent))
        self._wait("head", lambda: "--block" in self._log("head").read_text())

    def add_node(self, **environment):
        name = f"node{next(self._numbers)}"
        # Nodes that shared a folder would remove each other's copies of a job's files.
        arguments = [
            "-c",
            JOIN,
            self.address,
            self.folder / name,
            str(free_port()),
            private_api.__file__,
            str(self.object_store),
        ]
        self._start(name, arguments, environment)
        self._wait(name, lambda: "joined" in self._log(name).read_text())
        return name

    @contextlib.contextmanager
    def started(self):
        try:
            self.start_head()
            yield self
        finally:
            self.stop()

    def with_two_workers(self):
        """Replaces those that a test has killed or removed."""
        for name in [name for name, node in self.nodes.items() if node.poll() is not None]:
            self.remove(name)
        while len(self.nodes) < 3:
            self.add_node()
        return self

    def remove(self, name, gently=False):
        """By default as when a machine dies: nothing on it gets to say goodbye."""
        node = self.nodes.pop(name)
        processes = family(node.pid)
        if gently:  # The head then need not wait to notice.
            (raylet,) = (process for process in processes if process.name() == "raylet")
            raylet.terminate()
            wait_until(lambda: has_ended(raylet), "the node to leave")
        kill(processes)
        node.wait()

    def processes(self):
        return [process for node in [*self.nodes.values()] for process in family(node.pid)]

    def running(self, word):
        return having(word, self.processes())

    def stop(self):
        for name in [*self.nodes][::-1]:
            self.remove(name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _log(self, name):
        return self.folder / f"{name}.log"

    def _start(self, name, arguments, environment):
        with self._log(name).open("w") as output:
            self.nodes[name] = subprocess.Popen(
                [self.python, "-u", *arguments],
                env=self.environment | {"AWS_ACCESS_KEY_ID": name} | environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def _wait(self, name, condition):
        node = self.nodes[name]
        found = wait_until(lambda: node.poll() is not None or condition(), f"{name} to start")
        assert node.poll() is None, self._log(name).read_text()
        return found
