"""A cluster and a client whose Ray is outside the tested range, and lacks our private names."""

import os
import re
import shutil
from pathlib import Path

import pytest
import ray

from tests.cluster.conftest import result_in
from tests.cluster.nodes import Cluster
from tests.helpers.command_line import spawn

pytestmark = pytest.mark.cluster

# The variables with which tests/helpers/ray_guard.py keeps Ray on loopback must not be among these.
RENAMED = re.compile(
    rb"\b(_do_request|start_api_server|start_monitor|start_log_monitor|start_head_processes"
    rb"|_build_python_executable_command_memory_profileable|ENABLE_RAY_CLUSTER|_skip_env_hook"
    rb"|RAY_OVERRIDE_JOB_RUNTIME_ENV)\b"
)


def newer_ray(folder):
    """The installed Ray as version 2.99.0, with the names changed wherever they occur."""

    def link_or_rewrite(source, destination):
        text = Path(source).read_bytes() if source.endswith(".py") else b""
        changed = RENAMED.sub(rb"\1_v2", text)
        if source.endswith("/ray/_version.py"):
            changed = text.replace(ray.__version__.encode(), b"2.99.0")
        if changed == text:
            os.symlink(source, destination)
        else:
            Path(destination).write_bytes(changed)

    shutil.copytree(os.path.dirname(ray.__file__), folder / "ray", copy_function=link_or_rewrite)
    return {"PYTHONPATH": str(folder)}


def test_it_cannot_be_embedded_but_can_be_attached_to_and_sent_jobs(project, tmp_path):
    environment = newer_ray(tmp_path / "newer")

    def run(command, *options, expect=0):
        return spawn(command, project.config, *options, env=environment, expect=expect).err

    assert "not tested with Ray 2.99.0" in run("train", "--set=run.executor=ray", expect=1)
    cluster = Cluster()
    cluster.environment |= environment
    try:
        cluster.start_head(cpus=2)
        run("train", f"--set=run.address={cluster.address}", "-o", tmp_path / "attached")
        run("submit", "--address", cluster.url, "-o", tmp_path / "submitted")
    finally:
        cluster.stop()
    assert result_in(tmp_path / "attached") == result_in(tmp_path / "submitted") == project.expected
