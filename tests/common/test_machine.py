"""Limits come from the process's own cgroup and those above it, as under Slurm or Docker."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from isotok.common import machine
from isotok.engine.threads import ThreadExecutor

GB = 10**9
V2 = ["{root} {folder} rw shared:4 - cgroup2 cgroup2 rw"]
V1 = [
    "{root} {folder}/memory rw - cgroup cgroup rw,memory",
    "{root} {folder}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
    "/ {folder}/unified rw - cgroup2 cgroup2 rw",
]
SLURM_V2 = {
    "memory.max": "max",
    "job/memory.max": GB,
    "job/cpu.max": "250000 100000",
    "job/step/memory.max": 2 * GB,
    "job/step/cpu.max": "max 100000",
    "other/memory.max": 1,
}
SLURM_V1 = {
    "memory/memory.limit_in_bytes": 2**63 - 4096,
    "memory/job/step/memory.limit_in_bytes": GB,
    "cpu,cpuacct/cpu.cfs_quota_us": -1,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
    "cpu,cpuacct/job/cpu.cfs_quota_us": 300000,
    "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
}
IN_CONTAINER_V1 = {name.replace("job/", ""): value for name, value in SLURM_V1.items()}
IN_V1 = "4:memory:/job/step\n2:cpu,cpuacct:/job/step\n0::/\n"


@pytest.mark.parametrize(
    ("own", "mounts", "root", "files"),
    [
        ("0::/job/step\n", V2, "/", SLURM_V2),
        ("0::/\n", V2, "/", {"memory.max": GB, "cpu.max": "300000 100000"}),
        (IN_V1, V1, "/", SLURM_V1),
        (IN_V1, V1, "/job", IN_CONTAINER_V1),
    ],
)
def test_the_tightest_limit_above_this_process(tmp_path, monkeypatch, own, mounts, root, files):
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    lines = ["/ / rw - ext4 /dev/sda rw", *(m.format(root=root, folder=tmp_path) for m in mounts)]
    (tmp_path / "mountinfo").write_text("".join(f"36 27 0:32 {line}\n" for line in lines))
    (tmp_path / "cgroup").write_text(own)
    monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.total_memory(), machine.cores()) == (GB, 3)

    (tmp_path / "cgroup").unlink()
    assert machine.total_memory() > GB
    assert machine.cores() == 64


@pytest.mark.parametrize(("memory", "workers"), [(400_000_000, 3), (4 * GB, 32)])
def test_a_small_budget_runs_fewer_tasks_at_once(memory, workers):
    with closing(ThreadExecutor(32, memory)) as executor:
        assert executor.workers == workers


@pytest.mark.parametrize("option", ["-v", "-d"])
def test_the_default_budget_follows_ulimit(option):
    code = "from isotok.common import machine; print(machine.total_memory())"
    command = ["sh", "-c", f'ulimit {option} 1000000 && exec "$0" -c "$1"', sys.executable, code]
    assert int(subprocess.check_output(command)) == 512_000_000
