"""`isotok submit tokenize` writes the bytes of a local run to a bucket, whatever is killed."""

import pytest

import isotok
from tests.cluster.conftest import FILES
from tests.cluster.nodes import kill
from tests.cluster.test_faults import once
from tests.helpers.command_line import call, spawn
from tests.token_shards.folders import result_in, result_of

pytestmark = pytest.mark.cluster


def commands(cluster, project, tmp_path, *options):
    """Tokenize on threads. Gives the command that submits the same, and what it should write."""
    largest = max(path.stat().st_size for path in tmp_path.glob("data/*"))
    common = ["tokenize", tmp_path / "local", f"--input-per-shard={largest}B", *options]
    call(*common, "--data", tmp_path / "data", "-o", tmp_path / "threads")
    remote = ["--config", project.config, "-o", f"s3://{project.bucket}/shards"]
    return ["submit", *common, *remote, "--address", cluster.url], result_in(tmp_path / "threads")


def written(s3, project):
    files = s3.files(project.bucket, "shards/")
    files.pop("", None)  # S3's client leaves an object that marks the folder.
    return result_of(files, f"s3://{project.bucket}/shards")


def writes(name):
    return lambda request: request.verb == "PUT" and request.path.endswith(name)


def test_the_driver_is_killed_and_then_the_workers(cluster, project, s3, tmp_path):
    submit, expected = commands(cluster, project, tmp_path, "--format=megatron")
    once(s3, writes("000010-0.bin"), lambda: kill(cluster.running("isotok jobs run")))
    call(*submit, expect=1)
    assert written(s3, project) == {}

    s3.requests.clear()
    killed = once(s3, writes("000015-0.idx"), lambda: kill(cluster.running("ray::_stream")))
    call(*submit)
    assert killed.is_set()
    assert 0 < len({request.path for request in s3.reads(project.corpus)}) < FILES - 4
    assert written(s3, project) == expected


def test_a_shuffle_with_a_holdout_loses_its_workers(cluster, project, s3, tmp_path):
    options = ["--format=parquet", "--shuffle=1", "--set=holdout=0.1", "--set=deduplicate=true"]
    submit, expected = commands(cluster, project, tmp_path, *options)
    killed = once(s3, writes("000005-0.parquet"), lambda: kill(cluster.running("ray::_stream")))
    job = call(*submit, "--no-wait").out.strip()
    call("jobs", "logs", "--follow", job, "--address", cluster.url)
    assert killed.is_set()
    assert written(s3, project) == expected
    assert "nothing to fetch" in call("jobs", "fetch", job, "--address", cluster.url, expect=2).err


def test_a_set_in_a_bucket_grows_by_a_job_from_python(cluster, project, s3, tmp_path):
    output, first = f"s3://{project.bucket}/shards", f"s3://{project.bucket}/corpus/00.jsonl"
    second = {
        "path": f"s3://{project.bucket}/corpus/01.jsonl",
        "group_by": "lang",
        "weight": {"de": 2},
    }
    options = {"format": "datatrove", "tokenizer_name": "team/model"}
    isotok.tokenize(tmp_path / "local", [first], output, **options)
    isotok.tokenize(tmp_path / "local", [first, second], tmp_path / "threads", **options)
    s3.requests.clear()
    options["tokenizer"] = tmp_path / "local"
    keys = {"corpus": [first, second], "output": output, "address": cluster.url}
    assert isotok.submit(tokenize=options, **keys).wait().state == "succeeded"
    assert not [request for request in s3.reads(project.corpus) if "00.jsonl" in request.path]
    assert written(s3, project) == result_in(tmp_path / "threads")
    call("verify", output)


def test_an_output_that_the_cluster_cannot_see_is_refused(cluster, project, tmp_path):
    arguments = ["local", "--config", project.config, "--format=llmc", "--address", cluster.url]
    private = "/proc/self/cwd/shards"  # Each process has its own.
    outcome = spawn("tokenize", *arguments, "-o", private, cwd=tmp_path, expect=2)
    assert "use a bucket" in outcome.err.splitlines()[-1]
