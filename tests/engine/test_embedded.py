"""Embedded Ray must behave itself with none of the settings that the other tests run under."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from ray._private import ray_constants
from ray._private.node import Node

from isotok.engine.ray.embedded import embedded_ray
from isotok.engine.ray.tasks import RayExecutor
from isotok.errors import IsotokError
from tests.cluster.nodes import family, has_ended, wait_until

OBSERVE = """
import json, os, signal, psutil
import ray  # As a user's script may have, before isotok can set any variable.
from isotok.config.run import Run
from isotok.engine import open_executor
from isotok.progress import Progress

signal.signal(signal.SIGTERM, handler := lambda *_: None)
before = dict(os.environ)
with open_executor(Run(executor="ray", workers=1), Progress()) as executor:
    (worker,) = executor.map(lambda _: os.getpid(), [0])
    family = psutil.Process().children(recursive=True)
    sockets = [s for process in [psutil.Process(), *family] for s in process.net_connections()]
    seen = {
        "worker": worker,
        "pids": [process.pid for process in family],
        "commands": [" ".join(process.cmdline()) for process in family],
        "addresses": [end.ip for s in sockets for end in (s.laddr, s.raddr) if end],
        "handlers": [signal.getsignal(signal.SIGTERM) is handler],
    }
seen["handlers"].append(signal.getsignal(signal.SIGTERM) is handler)
seen["changed"] = sorted(name for name, _ in before.items() ^ os.environ.items())
print(json.dumps(seen))
"""


def test_it_stays_on_loopback_and_leaves_nothing():
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        environment = {name: os.environ[name] for name in os.environ if "RAY_" not in name}
        environment |= {"HOME": scratch, "TMPDIR": scratch, "RAY_ADDRESS": "127.0.0.1:9"}
        # Should the usage reporter ever start, its requests go nowhere.
        environment |= dict.fromkeys(["http_proxy", "https_proxy"], "http://127.0.0.1:9")
        environment["no_proxy"] = "127.0.0.1,localhost"
        run = subprocess.run(
            [sys.executable, "-c", OBSERVE], env=environment, capture_output=True, text=True
        )
        assert (run.returncode, run.stderr) == (0, "")
        assert list(Path(scratch).iterdir()) == []
    seen = json.loads(run.stdout)
    assert seen["worker"] in seen["pids"]
    assert {ip.removeprefix("::ffff:") for ip in seen["addresses"]} <= {"127.0.0.1", "::1"}
    known = ("gcs_server", "raylet", "private_api.py", "ray::", "_worker.py", "ray_process_reaper")
    # A process that has just ended has no command. The usage reporter is dashboard.py.
    starts = [" ".join(line.split()[:4]) for line in seen["commands"] if line]
    assert [start for start in starts if not any(name in start for name in known)] == []
    left = [process for pid in seen["pids"] for process in family(pid)]
    wait_until(lambda: all(map(has_ended, left)), "Ray's processes to end", 20)
    assert seen["handlers"] == [True, True]
    assert seen["changed"] == ["RAY_AUTH_TOKEN"]


def test_an_executor_that_outlives_its_ray_does_not_start_another(monkeypatch):
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(IsotokError, match="shut down"):
        list(RayExecutor(1, None, True, None).map(abs, [1]))


def test_it_does_not_start_a_ray_that_it_cannot_restrain(monkeypatch):
    monkeypatch.delattr(Node, "start_api_server")
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(IsotokError, match="was not started"), embedded_ray(1, None, None):
        pass


def test_an_interrupted_start_leaves_no_process(monkeypatch):
    started = []

    def fail(node):
        started.extend(family(node.all_processes["gcs_server"][0].process.pid))
        raise KeyboardInterrupt

    monkeypatch.setattr(Node, "start_ray_processes", fail)
    with pytest.raises(KeyboardInterrupt), embedded_ray(1, None, None):
        pass
    assert started
    assert all(map(has_ended, started))


def test_the_object_store_stays_inside_what_ray_allows_on_macos(monkeypatch):
    asked = {}
    monkeypatch.setattr("ray.init", lambda *_, **options: asked.update(options))
    monkeypatch.setattr(sys, "platform", "darwin")
    with embedded_ray(1, 17 << 30, None):
        assert asked["object_store_memory"] == ray_constants.MAC_DEGRADED_PERF_MMAP_SIZE_LIMIT


KILL_A_WORKER = """
import io, os, sys, time
from isotok.config.run import Run
from isotok.engine import open_executor
from isotok.progress import Progress

def die_once(path):
    if not os.path.exists(path):
        open(path, "w").close()
        os._exit(1)

sys.stdout, sys.stderr = out, err = io.StringIO(), io.StringIO()
with open_executor(Run(executor="ray", workers=1), Progress()) as executor:
    list(executor.map(die_once, [sys.argv[1]]))
    deadline = time.monotonic() + 60
    while "died" not in out.getvalue() + err.getvalue() and time.monotonic() < deadline:
        time.sleep(0.05)
print(repr(out.getvalue()), "died" in err.getvalue(), file=sys.__stdout__)
"""


@pytest.mark.cluster
def test_the_report_of_a_dead_worker_goes_to_stderr(tmp_path):
    command = [sys.executable, "-c", KILL_A_WORKER, tmp_path / "has-died"]
    assert subprocess.check_output(command, text=True) == "'' True\n"
