"""One SeaweedFS for all these tests, with a corpus in it that no host has on disk."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.cluster.conftest import result_in
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.infrastructure.seaweed import seaweed

FILES = 12


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server.url)
    s3_server.requests.clear()
    yield s3_server
    s3_server.on_request = None


@dataclass
class Project:
    """A config whose corpus and output are in a bucket, and what a local run makes of the text."""

    config: Path
    bucket: str
    expected: dict[str, bytes]

    def result(self, s3):
        files = s3.files(f"{self.bucket}/out")
        return files, json.loads(files.pop("run.json"))


def reads_corpus(request):
    return request.verb == "GET" and "/corpus/" in request.path


@pytest.fixture
def project(s3, tmp_path):
    bucket = s3.new_bucket()
    for seed in range(FILES):
        path = corpora.write_jsonl(tmp_path / f"data/{seed:02}.jsonl", corpora.records(150, seed))
        s3.put(f"{bucket}/corpus/{path.name}", path.read_bytes())
    largest = max(path.stat().st_size for path in tmp_path.glob("data/*"))
    keys = {"corpus": f"{bucket}/corpus/", "vocab_size": 2000, "output": f"{bucket}/out"}
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps(keys | {"run": {"shard_size": largest}}))
    call("train", config, "--corpus", tmp_path / "data", "-o", tmp_path / "local")
    return Project(config, bucket, result_in(tmp_path / "local"))
