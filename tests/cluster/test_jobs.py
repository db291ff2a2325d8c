"""`isotok submit` and `isotok jobs`, against a real Jobs server."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import isotok
from isotok.engine.ray import shipping
from tests.cluster.conftest import result_in
from tests.cluster.nodes import wait_until
from tests.helpers.command_line import call, spawn
from tests.release import builds

pytestmark = pytest.mark.cluster

# Each process finds its own working directory here, so it stands for a disk that is not shared.
PRIVATE = Path("/proc/self/cwd")


def test_a_job_gives_the_bytes_of_a_local_run_and_they_come_back(cluster, project, s3, tmp_path):
    output = "out $(touch run) `touch run`; touch run"
    arguments = [project.config, "--address", cluster.url, "-o", PRIVATE / output]
    log = spawn("submit", *arguments, cwd=tmp_path).err

    assert result_in(tmp_path / output) == project.expected
    assert not [*tmp_path.rglob("run"), *cluster.folder.glob("session_*/**/run")]
    assert "Counting" in log
    assert "this build is sent" in log
    record = (tmp_path / output / "run.json").read_text()
    assert (json.loads(record)["executor"], json.loads(record)["workers"]) == ("ray", 2)
    assert "head" not in {request.sender for request in s3.reads(project.corpus)}
    for secret in ("RAY_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        assert os.environ[secret] not in log + record


def test_a_job_can_be_left_and_fetched_later(cluster, project, s3, tmp_path, monkeypatch):
    bucket = f"s3://{project.bucket}/out"
    job = call("submit", project.config, "--address", cluster.url, "-o", bucket, "--no-wait")
    name = job.out.strip()
    monkeypatch.setenv("RAY_ADDRESS", cluster.url)

    assert f"Wrote {bucket}" in call("jobs", "logs", "--follow", name).out
    assert f"Wrote {bucket}" in call("jobs", "logs", name).out
    assert call("jobs", "status", name).out.splitlines()[1].split()[:2] == [name, "succeeded"]
    assert name in call("jobs", "list").out
    in_bucket = s3.files(project.bucket, "out/")
    assert {name: in_bucket[name] for name in project.expected} == project.expected
    call("jobs", "fetch", name, "-o", tmp_path / "fetched")
    assert result_in(tmp_path / "fetched") == project.expected


def test_python_sends_the_files_that_a_config_names(cluster, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chat.jinja").write_text("{{ messages[0].content }} é")
    keys = {
        "corpus": tmp_path / "data",
        "like": PRIVATE / "local",
        "chat_template": PRIVATE / "chat.jinja",
        "vocab_size": [900, 1200],
    }
    here = isotok.train(**keys, output=tmp_path / "here", run={"executor": "local"})

    job = isotok.submit(**keys, output=tmp_path / "shared", address=cluster.url)
    assert isotok.Job(job.id, cluster.url).wait().state == "succeeded"
    for size in ("900", "1200"):  # The job has written the shared path itself.
        assert result_in(tmp_path / "shared" / size) == result_in(tmp_path / "here" / size)
    assert job.fetch().vocab == here.vocab
    record = json.loads((tmp_path / "shared/900/run.json").read_bytes())
    assert record["config"]["like"] == str(PRIVATE / "local")
    call("reproduce", tmp_path / "shared")
    assert isotok.list_jobs(cluster.url)[-1].id == job.id


@pytest.mark.parametrize("version", [v for v in builds.RELEASES if v != "0.1.0"])
def test_a_releases_jobs_are_listed_and_fetched(version, cluster, project, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.url)
    submit = [builds.interpreter(version), "-m", "isotok", "submit", project.config, "--no-wait"]
    good, bad = (
        subprocess.check_output([*submit, *options], text=True).strip()
        for options in ([], [f"--set=corpus={tmp_path / 'none'}"])
    )
    assert {good, bad} <= {job.id for job in isotok.list_jobs()}
    isotok.Job(good).wait()
    call("jobs", "fetch", good, "-o", tmp_path / "fetched")
    # The release's manifest has another version, so the release makes what is expected.
    train = [*submit[:3], "train", project.config, "-q", "--set=run={executor: local}"]
    local = ["--corpus", tmp_path / "data", "-o", tmp_path / "released"]
    subprocess.run([*train, *local], check=True)
    assert result_in(tmp_path / "fetched") == result_in(tmp_path / "released")
    call("jobs", "logs", "--follow", bad, expect=2)
    assert f"Job {bad} failed." in call("jobs", "fetch", bad, expect=2).err


def test_a_job_can_be_stopped(cluster, project, s3, tmp_path):
    released = threading.Event()
    s3.on_request = lambda request: request.reads(project.corpus) and not released.wait(120)
    job = isotok.submit(project.config, address=cluster.url)
    try:
        wait_until(lambda: s3.reads(project.corpus), "counting to start")
        with pytest.raises(isotok.IsotokError, match="still running"):
            job.fetch()
        status = ["jobs", "status", job.id, "--address", cluster.url]
        wait_until(lambda: "\n[1/4] Counting: " in call(*status).out, "the job's progress")
        assert "stopped" in call("jobs", "stop", job.id, "--address", cluster.url).out
    finally:
        released.set()
    with pytest.raises(isotok.IsotokError, match="was stopped"):
        job.wait()
    assert not (tmp_path / "out").exists()


def test_a_corpus_that_the_cluster_cannot_see_is_refused(cluster, project, tmp_path):
    arguments = [project.config, "--address", cluster.url, f"--set=corpus={PRIVATE / 'data'}"]
    error = spawn("submit", *arguments, cwd=tmp_path, expect=2).err.splitlines()[-1]
    assert "On the cluster's head" in error
    assert "use a bucket" in error


def test_a_head_that_cannot_run_the_job_says_why(cluster, project, monkeypatch):
    ours = shipping.describe_machine() | {"platform": "Python 3.11 on darwin arm64"}
    monkeypatch.setattr(shipping, "describe_machine", lambda: ours)
    job = isotok.submit(project.config, address=cluster.url)
    for call_that_fails in (job.wait, job.fetch):
        with pytest.raises(isotok.IsotokError, match=r"failed. Node .* lacks isotok and runs"):
            call_that_fails()


@pytest.mark.parametrize("token", ["wrong", ""])
def test_a_wrong_token_is_named(cluster, project, token, tmp_path):
    environment = {"RAY_AUTH_TOKEN": token, "HOME": str(tmp_path)}
    outcome = spawn("submit", project.config, "--address", cluster.url, env=environment, expect=1)
    assert outcome.err.count("\n") == 1
    assert "Set RAY_AUTH_TOKEN" in outcome.err


@pytest.mark.parametrize("name", ["isotok-none", "../version"])
def test_an_unknown_job_is_named(cluster, name):
    assert "no job" in call("jobs", "status", name, "--address", cluster.url, expect=2).err


def test_the_cluster_of_these_tests_stays_on_loopback(cluster):
    sockets = []
    for process in cluster.processes():
        with suppress(psutil.NoSuchProcess):
            sockets += process.net_connections()
    addresses = {end.ip for s in sockets for end in (s.laddr, s.raddr) if end}
    assert {address.removeprefix("::ffff:") for address in addresses} - {"::1"} == {"127.0.0.1"}
