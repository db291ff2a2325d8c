"""jobs/slurm.sbatch under Slurm, on two hosts."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import isotok
from isotok.config import load
from tests.cluster.nodes import (
    HeadPorts,
    family,
    guarded_environment,
    having,
    kill,
    raylets,
    wait_until,
)
from tests.infrastructure.conftest import reads_corpus
from tests.infrastructure.network import Host
from tests.infrastructure.ray_hosts import between_hosts

pytestmark = pytest.mark.infrastructure

SCRIPT = Path(__file__).parents[2] / "jobs/slurm.sbatch"
COMMANDS = Path(sys.executable).parent
MIB = 1 << 20
USERS = {"first": 61001, "second": 61002}  # They exist only on the test's hosts.

# Slurm tracks processes by their parents, so it changes no control group of this machine.
SLURM_CONF = """
ClusterName=test
SlurmctldHost=host11
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
MessageTimeout=60
KillWait=1
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
NodeName=host[11-12] CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
"""

# The real command, with the options that keep any Ray of the tests to itself.
RAY = """#!/bin/bash
[[ $1 == start ]] || exec {ray} "$@"
[[ $2 == --head ]] && set -- "$@" --no-monitor
exec {ray} "$@" --node-ip-address="$(hostname -i)" --resources='{{"TPU": 0}}' --num-gpus=0 \\
  --min-worker-port=0 --max-worker-port=0 {ports}
"""


def open_to_users(host, scratch):
    """On this host alone, let every user pass the folders above Python and isotok."""
    needed = [sys.prefix, sys.base_prefix, os.path.realpath(sys.executable), isotok.__file__]
    for folder in sorted({parent for path in needed for parent in Path(path).parents}):
        if not folder.stat().st_mode & stat.S_IXOTH:
            (view := Path(tempfile.mkdtemp(dir=scratch))).chmod(0o711)
            for name in {
                Path(p).relative_to(folder).parts[0] for p in needed if folder in Path(p).parents
            }:
                (view / name).mkdir()
                host.run("mount", "--rbind", folder / name, view / name)
            host.run("mount", "--rbind", view, folder)


class Slurm:
    def __init__(self, s3):
        self.folder = Path(tempfile.mkdtemp(prefix="slurm", dir="/tmp"))  # Socket paths are short.
        self.ports, self.hosts, self.daemons = HeadPorts(), [], []
        self.environment = guarded_environment(self.folder) | between_hosts(s3)
        self.environment |= {
            "PATH": os.pathsep.join([f"{self.folder}/bin", str(COMMANDS), os.environ["PATH"]]),
            "RAY_TMPDIR": str(self.folder),
            "SLURM_CONF": str(self.folder / "slurm.conf"),
        }

    def start(self):
        (self.folder / "slurm.conf").write_text(SLURM_CONF.format(folder=self.folder))
        (self.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (ray := self.folder / "bin/ray").parent.mkdir()
        ports = " ".join(option for option in self.ports.options if "client" not in option)
        ray.write_text(RAY.format(ray=COMMANDS / "ray", ports=ports))
        ray.chmod(0o755)
        self.folder.chmod(0o1777)  # It stands in for /tmp.
        accounts = [f"{name}:x:{uid}:{uid}::{self.folder}:/bin/sh\n" for name, uid in USERS.items()]
        (users := self.folder / "passwd").write_text("root:x:0:0::/:/bin/sh\n" + "".join(accounts))
        for number in (11, 12):
            self.hosts.append(host := Host(number, self.folder, hidden=["/sys/fs/cgroup"]))
            host.run("mount", "--bind", users, "/etc/passwd")
            open_to_users(host, self.folder)
        for host, daemon in [(self.hosts[0], "slurmctld"), *((h, "slurmd") for h in self.hosts)]:
            self.daemons.append(subprocess.Popen([*host.enter, daemon, "-D"], env=self.environment))
        wait_until(self._is_idle, "Slurm to start")

    def _is_idle(self):
        assert all(daemon.poll() is None for daemon in self.daemons)
        with suppress(subprocess.CalledProcessError):
            return self.run("sinfo", "--noheader", "--format=%D %t") == "2 idle\n"

    def run(self, *command):
        return self.hosts[0].run(*command, env=self.environment)

    def processes(self):
        """All on its hosts. Slurm's steps are not children of its daemons."""
        networks = {host.run("readlink", "/proc/self/ns/net").strip() for host in self.hosts}
        for process in psutil.process_iter():
            with suppress(OSError):
                if os.readlink(f"/proc/{process.pid}/ns/net") in networks:
                    yield process

    def stop(self):
        steps = having("slurmstepd", self.processes())
        kill([each for process in [*self.daemons, *steps] for each in family(process.pid)])
        for daemon in self.daemons:
            daemon.wait()
        for host in self.hosts:
            host.remove()
        shutil.rmtree(self.folder, ignore_errors=True)


@pytest.fixture(scope="module")
def slurm(s3_server):
    cluster = Slurm(s3_server)
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.mark.parametrize(
    ("user", "nodes", "option", "limit"),
    [
        ("first", 2, "--mem=4000", 4000 * MIB),
        ("second", 1, "--mem-per-cpu=3000", 3000 * MIB),
        ("first", 1, "--mem=0", None),
    ],
)
def test_the_script_trains_inside_the_jobs_limit(slurm, project, s3, user, nodes, option, limit):
    """The jobs follow each other on the same nodes, and their users take turns."""
    all_read, stores = threading.Event(), {}

    def wait_for_every_node(request):
        if len({each.sender for each in s3.requests if reads_corpus(each)}) == nodes:
            all_read.set()
        if reads_corpus(request):
            all_read.wait()

    def has_ended():
        processes = list(slurm.processes())
        found = raylets(processes)
        if found.keys() - stores.keys():
            slurm.ports.report_to(processes)
        stores.update({node: int(given["--object_store_memory"]) for node, given in found.items()})
        return not slurm.run("squeue", "--noheader")

    s3.on_request = wait_for_every_node
    log = slurm.folder / f"log{option}"
    config = shutil.copy(project.config, slurm.folder)
    as_user = ["setpriv", f"--reuid={USERS[user]}", f"--regid={USERS[user]}", "--clear-groups"]
    options = [f"--nodes={nodes}", "--cpus-per-task=1", option, f"--output={log}"]
    job = slurm.run(
        *as_user, "sbatch", "--parsable", *options, shutil.copy(SCRIPT, slurm.folder), config
    ).strip()
    try:
        wait_until(has_ended, "the job to end", 600)
    finally:
        all_read.set()
    assert "JobState=COMPLETED" in slurm.run("scontrol", "show", "job", job), log.read_text()
    assert log.stat().st_uid == USERS[user]
    assert not list(slurm.folder.glob("ray*/ray/session_*/sockets")), log.read_text()
    files, record = project.result(s3)
    assert files == project.expected
    assert len({request.sender for request in s3.requests if reads_corpus(request)}) == nodes
    assert len(stores) == nodes
    budget = load(record["config"]).run.memory
    if limit:
        assert all(limit / 2 < budget + store < limit for store in stores.values())
    else:
        assert budget is None or budget > 4000 * MIB
