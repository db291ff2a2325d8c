"""jobs/ray-job.yaml, run as its comment says."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from isotok.engine.ray import shipping
from tests.cluster.conftest import result_in

pytestmark = pytest.mark.cluster

JOBS = Path(__file__).parents[2] / "jobs"
COMMANDS = Path(sys.executable).parent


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
