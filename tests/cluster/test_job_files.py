"""The files in jobs/ that can run on one machine."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from isotok.engine.ray import shipping
from tests.cluster.conftest import result_in
from tests.cluster.nodes import HeadPorts, family, guarded_environment, kill, wait_until

pytestmark = pytest.mark.cluster

JOBS = Path(__file__).parents[2] / "jobs"
COMMANDS = Path(sys.executable).parent

# Runs the step here. The extra options keep Ray on loopback and off any port in use.
SRUN = """#!/bin/bash
while [[ $1 == --* ]]; do shift; done
exec "$@" --node-ip-address=127.0.0.1 --resources='{"TPU": 0}' --object-store-memory=200000000 \\
  --min-worker-port=0 --max-worker-port=0 --no-monitor $PORT_OPTIONS
"""


def test_the_ray_job_file(cluster, project, tmp_path):
    folder = shutil.copytree(JOBS, tmp_path / "jobs")
    text = project.config.read_text().replace('"out"', f'"{tmp_path / "out"}"')
    (folder / "config.yaml").write_text(text)
    with (folder / "ray-job.yaml").open("a") as file:  # It is for nodes that have the package.
        print(f"  PYTHONPATH: {shipping.copy_package(tmp_path / 'installed').parent}", file=file)
    (line,) = [line for line in (JOBS / "ray-job.yaml").open() if "ray job submit" in line]
    command = line.lstrip("# ").replace("http://HEAD:8265", cluster.url).split()
    subprocess.run([COMMANDS / command[0], *command[1:]], cwd=folder, check=True, timeout=300)
    assert result_in(tmp_path / "out") == project.expected


def test_the_slurm_script_on_one_node(project, tmp_path):
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    ports = HeadPorts()
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        environment = guarded_environment(Path(home)) | {
            "PATH": os.pathsep.join([str(tmp_path), str(COMMANDS), os.environ["PATH"]]),
            "PORT_OPTIONS": " ".join(ports.options),
            "RAY_TMPDIR": home,
            "SLURMD_NODENAME": "127.0.0.1",
            "SLURM_JOB_ID": str(os.getpid()),
            "SLURM_JOB_NUM_NODES": "1",
            "SLURM_CPUS_PER_TASK": "2",
        }
        command = ["bash", JOBS / "slurm.sbatch", project.config]
        script = subprocess.Popen(command, env=environment, start_new_session=True)
        try:
            wait_until(lambda: script.poll() or ports.report_to(family(script.pid)), "the head")
            assert script.wait(300) == 0
        finally:
            kill(session_of(script.pid))  # As Slurm ends a job's steps.
    assert result_in(tmp_path / "out") == project.expected


def session_of(leader):
    for process in psutil.process_iter():
        with suppress(ProcessLookupError):
            if os.getsid(process.pid) == leader:
                yield process
