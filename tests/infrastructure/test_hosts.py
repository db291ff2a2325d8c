"""A job on a head and two workers that share only a network and a bucket."""

import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import isotok
from tests.cluster.nodes import wait_until
from tests.helpers.command_line import call
from tests.helpers.http_server import Reply, Server, forward_to
from tests.infrastructure.conftest import reads_corpus
from tests.infrastructure.ray_hosts import HostCluster

pytestmark = pytest.mark.infrastructure

OUTAGE_SECONDS = 4


@pytest.fixture(scope="module")
def head(s3_server, tmp_path_factory):
    cluster = HostCluster(s3_server, hidden=[tmp_path_factory.getbasetemp()])
    (libraries,) = cluster.folder.glob("venv/lib/python*/site-packages")
    shutil.copy(Path(__file__).with_name("announce_merging.py"), libraries)
    (libraries / "announce_merging.pth").write_text("import announce_merging")
    with cluster.started():
        yield cluster


@pytest.fixture
def cluster(head):
    return head.with_two_workers()


def test_a_job_through_a_proxy_that_fails_gives_the_local_bytes(cluster, project, s3, tmp_path):
    both_read, seen = threading.Event(), set()

    def wait_for_both_workers(request):
        if len({each.sender for each in s3.requests if reads_corpus(each)}) == 2:
            both_read.set()
        if reads_corpus(request):
            both_read.wait(50)

    def lose_each_first_reply(request):
        if (request.verb, request.target) not in seen:
            seen.add((request.verb, request.target))
            proxy.answer(request)
            return Reply(502, b"<html>Bad Gateway</html>")
        return None

    for host in cluster.hosts.values():
        assert not host.run("ls", tmp_path.parent)
    s3.on_request = wait_for_both_workers
    with Server(forward_to(cluster.jobs_port, cluster.hosts["head"].address)) as proxy:
        proxy.on_request = lose_each_first_reply
        call("submit", project.config, "--address", proxy.url)
        (job,) = [job for job in isotok.list_jobs(proxy.url) if project.bucket in job.output]
        seen.clear()
        assert "Counting" in call("jobs", "logs", "--follow", job.id, "--address", proxy.url).out
        call("jobs", "fetch", job.id, "--address", proxy.url, "-o", tmp_path / "fetched")
    files, record = project.result(s3)
    assert files == project.expected
    assert (tmp_path / "fetched/tokenizer.json").read_bytes() == files["tokenizer.json"]
    assert (record["executor"], record["workers"], both_read.is_set()) == ("ray", 2, True)


def finish_without(cluster, name, job, for_good):
    """The host has just been cut off."""
    if not for_good:
        time.sleep(OUTAGE_SECONDS)
        cluster.hosts[name].connect()
    try:
        wait_until(lambda: job.status().is_over, "the job to end", 600)
        job.wait()
    finally:
        if for_good:
            cluster.remove(name)


@pytest.mark.parametrize("for_good", [False, True], ids=["for-a-while", "for-good"])
@pytest.mark.parametrize("stage", ["counting", "summing", "merging"])
def test_a_host_is_cut_off(cluster, project, s3, stage, for_good):
    first, lost = threading.Lock(), []

    def cut_off_in_mid_request(request):
        name = cluster.name_at(request.sender)
        if stage == "counting":
            # The host has finished a task, whose counts it alone holds.
            read = {r.path for r in s3.requests if reads_corpus(r) and r.sender == request.sender}
            is_the_moment = reads_corpus(request) and len(read) > 3
        elif stage == "summing":
            is_the_moment = request.verb == "GET" and "/work/" in request.path and name != "head"
        else:
            is_the_moment = request.path == "/merging"
        if is_the_moment and first.acquire(blocking=False):
            cluster.hosts[name].cut_off()
            lost.append(name)
        return request.path == "/merging" and Reply(200)

    s3.on_request = cut_off_in_mid_request
    run = {"summing": {"work_dir": f"{project.bucket}/work"}, "merging": {"learn_shards": 2}}
    job = isotok.submit(project.config, address=cluster.url, run=run.get(stage, {}))
    wait_until(lambda: lost or job.status().is_over, stage, 600)
    assert lost, job.logs()
    finish_without(cluster, lost[0], job, for_good)
    assert project.result(s3)[0] == project.expected
    if for_good and stage == "merging":
        assert "A worker was lost" in job.logs()


THROUGH_RAY_CLIENT = """
import sys, isotok, ray
client, dashboard, config = sys.argv[1:]
# Ray's proxy forks amid gRPC's threads, and the child dies now and then (ray-project/ray#63202).
for tries_left in reversed(range(5)):
    try:
        ray.init(client)
        break
    except ConnectionAbortedError:
        ray.shutdown()
        if not tries_left:
            raise
try:
    isotok.train(config)
except isotok.ConfigError as error:
    print(error)
    isotok.submit(config, address=dashboard).wait()
"""


def test_ray_client_is_told_to_submit_and_that_works(cluster, project, s3):
    port = re.search(r"client-server-port=(\d+)", " ".join(map(str, cluster.nodes["head"].args)))[1]
    client = f"ray://{cluster.hosts['head'].address}:{port}"
    command = [sys.executable, "-c", THROUGH_RAY_CLIENT, client, cluster.url, project.config]
    assert "Use `isotok.submit`" in subprocess.check_output(command, text=True)
    assert project.result(s3)[0] == project.expected
