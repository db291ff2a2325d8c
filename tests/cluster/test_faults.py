"""Whatever fails on the way, a job gives the bytes of a local run.

Each fault is set off by a request to the S3 server, so it falls at a known point of the run.
"""

import threading
from collections import Counter

import pytest

from tests.cluster.conftest import FILES, result_in
from tests.cluster.nodes import kill
from tests.helpers.command_line import call

pytestmark = pytest.mark.cluster


def once(s3, is_the_moment, fault):
    """Hold that request up while the fault happens. The event says that it has."""
    first, happened = threading.Lock(), threading.Event()

    def react(request):
        if is_the_moment(request) and first.acquire(blocking=False):
            fault()
            happened.set()

    s3.on_request = react
    return happened


def submit(cluster, project, *options, expect=0):
    return call("submit", project.config, "--address", cluster.url, *options, expect=expect).err


def test_workers_are_killed_in_mid_task(cluster, project, s3, tmp_path):
    victim = f"{project.corpus}05.jsonl"
    once(s3, lambda request: request.reads(victim), lambda: kill(cluster.running("ray::_stream")))
    submit(cluster, project)
    assert len(s3.reads(victim)) > len(s3.reads(f"{project.corpus}15.jsonl"))
    assert result_in(tmp_path / "out") == project.expected


def test_a_node_is_lost_with_its_counts_before_the_reduce(cluster, project, s3, tmp_path):
    lost = set()

    def remove_the_busiest():
        reads = s3.reads(project.corpus)
        ((node, _),) = Counter(request.sender for request in reads).most_common(1)
        lost.update(request.path for request in reads if request.sender == node)
        cluster.remove(node)
        s3.requests.clear()

    last = f"{project.corpus}{FILES - 1}.jsonl"
    once(s3, lambda request: request.reads(last), remove_the_busiest)
    submit(cluster, project)
    assert len(lost) > 2
    assert lost <= {request.path for request in s3.reads(project.corpus)}
    assert result_in(tmp_path / "out") == project.expected


def test_the_store_fails_for_a_while(cluster, project, s3):
    tries, refused = Counter(), Counter()

    def refuse_each_twice(request):
        kind = request.verb, request.path.split("/")[2:3] == ["corpus"], request.sender
        tries[kind] += 1
        refused[request.verb] += tries[kind] <= 2
        return tries[kind] <= 2

    s3.on_request = refuse_each_twice
    bucket = f"s3://{project.bucket}"
    submit(cluster, project, "-o", f"{bucket}/out", f"--set=run.work_dir={bucket}/work")
    s3.on_request = None
    assert all(refused[verb] >= 2 for verb in ("GET", "HEAD", "PUT", "DELETE"))
    written = s3.files(project.bucket, "out/")
    assert {name: written[name] for name in project.expected} == project.expected


def test_the_driver_is_killed_at_several_points(cluster, project, s3, tmp_path):
    options = ["-o", f"s3://{project.bucket}/out", f"--set=run.work_dir={tmp_path / 'work'}"]

    def files_read_until(is_the_moment):
        s3.requests.clear()
        happened = once(s3, is_the_moment, lambda: kill(cluster.running("isotok jobs run")))
        assert "submitting it again" in submit(cluster, project, *options, expect=1)
        assert happened.is_set()
        return {request.path for request in s3.reads(project.corpus)}

    def writes(name):
        return lambda request: request.verb == "PUT" and request.path.endswith(name)

    files_read_until(lambda request: request.reads(f"{project.corpus}10.jsonl"))
    assert 0 < len(files_read_until(writes("/tokenizer.json"))) < FILES - 4
    assert not files_read_until(writes("/out/tokenizer_config.json"))

    assert f"Reusing the counts of {FILES} of {FILES}" in submit(cluster, project, *options)
    assert not s3.reads(project.corpus)
    written = s3.files(project.bucket, "out/")
    assert {name: written[name] for name in project.expected} == project.expected
