"""One cluster and one S3 server for all these tests. No node has isotok installed."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.cluster.nodes import Cluster
from tests.cluster.s3 import S3
from tests.helpers import corpora
from tests.helpers.command_line import call

FILES = 16


@pytest.fixture(scope="package")
def s3_server():
    server = S3()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server
    server.stop()


@pytest.fixture
def s3(s3_server):
    s3_server.requests.clear()
    yield s3_server
    s3_server.on_request = None


@pytest.fixture(scope="package")
def head(s3_server):
    with Cluster().started() as cluster:
        yield cluster


@pytest.fixture
def cluster(head):
    """The head and two more nodes, whatever the last test did to them."""
    assert all(node.poll() is None for node in head.nodes.values())
    return head.with_two_workers()


@dataclass
class Project:
    """A config whose corpus is in a bucket, and what a local run makes of the same text."""

    config: Path
    bucket: str
    expected: dict[str, bytes]

    @property
    def corpus(self):
        """As requests name it."""
        return f"/{self.bucket}/corpus/"


def result_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "run.json"}


@pytest.fixture
def project(s3, tmp_path):
    bucket = f"b{secrets.token_hex(6)}"
    s3.client.create_bucket(Bucket=bucket)
    for seed in range(FILES):
        path = corpora.write_jsonl(tmp_path / f"data/{seed:02}.jsonl", corpora.records(150, seed))
        s3.client.put_object(Bucket=bucket, Key=f"corpus/{path.name}", Body=path.read_bytes())
    largest = max(path.stat().st_size for path in tmp_path.glob("data/*"))
    config = tmp_path / "config.yaml"
    keys = {"corpus": f"s3://{bucket}/corpus/", "vocab_size": 2000, "output": "out"}
    config.write_text(json.dumps(keys | {"run": {"shard_size": largest}}))
    local = ["--corpus", tmp_path / "data", "--set=run={executor: local}", "-o", tmp_path / "local"]
    call("train", config, *local)
    s3.requests.clear()
    return Project(config, bucket, result_in(tmp_path / "local"))
