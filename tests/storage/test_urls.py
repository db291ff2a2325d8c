"""Corpora that fsspec packages serve: a mock of the hub, a web server, and fsspec's own stores."""

import gzip
import hashlib
import io
import itertools
import json
import random
import re
import ssl
import subprocess
import time
from collections import Counter
from email.utils import formatdate

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import isotok
from isotok import corpus, storage
from isotok.config.sources import Source
from isotok.errors import ConfigError, InputError
from isotok.storage import remote
from tests.corpus.files import FORMATS, PIPELINE, as_jsonl, read, refusal
from tests.helpers import corpora
from tests.helpers.command_line import call, spawn
from tests.helpers.http_server import Reply, Server, ranged
from tests.infrastructure.network import require_no_way_out

pytestmark = pytest.mark.usefixtures("quick_retries")
uses_a_server = pytest.mark.infrastructure

RECORDS = corpora.records(60)
TEXTS = sorted(record["text"] for record in RECORDS)
CONTENT = as_jsonl(RECORDS)
FIRST_REQUEST = remote._FIRST_REQUEST
REPOSITORY = "hf://datasets/org/name"


class Hub(Server):
    """One dataset, behind the routes of the hub's API that huggingface_hub reads it with."""

    def __init__(self):
        super().__init__(self._answer)
        self.commits, self.branches, self.token = {}, {}, None

    def commit(self, files, branch="main"):
        self.branches[branch] = name = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[name] = files
        return name

    def _answer(self, request):
        route = r"(?:/api)?/datasets/org/name(?:/(revision|tree|resolve|paths-info)/([^/]+)/?(.*))?"
        found = re.fullmatch(route, request.path)
        is_allowed = not self.token or request.headers["Authorization"] == f"Bearer {self.token}"
        if not found or not is_allowed:
            return Reply(401, headers={"X-Error-Code": "RepoNotFound"})
        kind, revision, path = found.groups()
        if (commit := self.branches.get(revision or "main", revision)) not in self.commits:
            return Reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        files = self.commits[commit]
        if kind in (None, "revision"):
            return Reply(200, json.dumps({"id": "org/name", "sha": commit}).encode())
        if kind == "resolve":
            return ranged(request, files[path])
        prefix, entries = path and f"{path}/", {}
        for name in filter(lambda name: name.startswith(prefix), files):
            child = prefix + name.removeprefix(prefix).partition("/")[0]
            kind = "file" if child == name else "directory"
            entries[child] = {"path": child, "type": kind, "size": len(files[name]), "oid": commit}
        if not entries:
            return Reply(404, headers={"X-Error-Code": "EntryNotFound"})
        return Reply(200, json.dumps([*entries.values()]).encode())


@pytest.fixture
def hub(monkeypatch):
    require_no_way_out()
    with Hub() as server:
        # The package reads its variables once, when it is imported.
        files = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture
def web():
    require_no_way_out()

    def answer(request):
        if (content := server.files.get(request.path)) is None:
            return Reply(404)
        return ranged(request, content, ETag=hashlib.sha1(content).hexdigest())

    with Server(answer) as server:
        server.files = {"/a.jsonl": CONTENT}
        yield server


@uses_a_server
def test_a_dataset_on_the_hub_in_every_format(hub):
    files = {f"data/{name}": write(RECORDS) for name, write in FORMATS.items()}
    hub.commit(files | {"data/sub/b.jsonl": CONTENT, ".gitattributes": b"*"})
    hub.commit({"a.jsonl": as_jsonl(RECORDS[:1])}, branch="small")
    assert read(REPOSITORY, 15_000).texts == sorted(TEXTS * (len(FORMATS) + 1))
    assert read(f"{REPOSITORY}/data/**/*.jsonl").texts == sorted(TEXTS * 2)
    assert read(f"{REPOSITORY}/data/a.parquet").texts == TEXTS
    assert read(f"{REPOSITORY}@small").texts == [RECORDS[0]["text"]]
    assert "has no file at" in refusal(f"{REPOSITORY}/none/")


@uses_a_server
def test_a_run_keeps_to_one_commit_and_records_it(hub, tmp_path):
    first = hub.commit({"a/x.jsonl": CONTENT, "b/x.jsonl": CONTENT})

    def push_once_listing_starts(request):
        if "/tree/" in request.path:
            hub.commit({"a/x.jsonl": b'{"text": "new"}', "b/x.jsonl": b'{"text": "new"}'})

    def train(*paths):
        options = [f"--corpus={path}" for path in paths]
        call("train", *options, "--vocab-size=400", "-o", tmp_path / "out")
        return (tmp_path / "out/tokenizer.json").read_bytes()

    (local := tmp_path / "x.jsonl").write_bytes(CONTENT * 2)
    expected = train(local)
    hub.on_request = push_once_listing_starts
    assert train(f"{REPOSITORY}/a", f"{REPOSITORY}/b/") == expected
    assert (tmp_path / "out/run.json").read_text().count(f'"revision": "{first}"') == 2
    assert read(f"{REPOSITORY}/a").texts == ["new"]
    assert train(f"{REPOSITORY}@{first}") == expected


@uses_a_server
def test_a_hub_that_fails_for_a_while_loses_no_folder(hub, monkeypatch):
    seen = Counter()

    def fail_at_first(request):
        seen[request.target] += 1
        return seen[request.target] == 1 and Reply(429 if len(seen) % 2 else 503)

    monkeypatch.setattr(storage.retrying, "RETRY_DELAYS", (0,) * 8)
    hub.commit({"a/x.jsonl": CONTENT, "b/c/x.jsonl": CONTENT})
    hub.on_request = fail_at_first
    assert read(REPOSITORY).texts == sorted(TEXTS * 2)


@uses_a_server
@pytest.mark.parametrize("status", [401, 403])
def test_a_hub_that_denies_access_for_a_moment(hub, monkeypatch, status):
    hub.commit({"a/x.jsonl": CONTENT})
    denial = Reply(status, headers={"X-Error-Code": "RepoNotFound"})
    for failing in range(1, 9):
        monkeypatch.setenv("HF_TOKEN", f"token{failing}")  # Another token starts a new client.
        hub.requests.clear()
        hub.on_request = lambda request, failing=failing: len(hub.requests) == failing and denial
        assert read(REPOSITORY).texts == TEXTS


@uses_a_server
def test_a_gated_dataset_is_named_with_the_reason_of_the_hub(hub):
    hub.commit({"a.jsonl": CONTENT})
    headers = {"X-Error-Code": "GatedRepo", "X-Error-Message": "Your request is awaiting review."}
    hub.on_request = lambda request: "/resolve/" in request.path and Reply(403, headers=headers)
    assert "is gated (Your request is awaiting review)" in refusal(REPOSITORY)


@uses_a_server
@pytest.mark.parametrize("command", ["train", "tokenize"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_34_mb_on_the_hub_take_at_most_20_requests(hub, monkeypatch, tmp_path, name, command):
    monkeypatch.setattr(remote, "_FIRST_REQUEST", FIRST_REQUEST)
    if name == "a.jsonl":
        content = CONTENT * (34_000_000 // len(CONTENT) + 1)
    else:  # Between the texts of its 200 row groups lies a column that is not read.
        other = random.Random(0).randbytes(170_000)
        table = pa.table({"text": ["".join(TEXTS)] * 200, "other": [other] * 200})
        pq.write_table(table, file := io.BytesIO(), row_group_size=1, write_statistics=False)
        content = file.getvalue()
    hub.commit({name: content})
    if command == "train":
        call("train", "--corpus", REPOSITORY, "--vocab-size=300", "-o", tmp_path / "out")
    else:
        isotok.train(corpus=TEXTS, vocab_size=300, output=tmp_path / "out")
        call(
            "tokenize",
            tmp_path / "out",
            "--data",
            REPOSITORY,
            "--format=llmc",
            "-o",
            tmp_path / "shards",
        )
    assert len(content) > 34_000_000 and len(hub.requests) <= 20


@uses_a_server
def test_a_spent_quota_of_the_hub_is_waited_for(hub, monkeypatch):
    monkeypatch.setattr(storage.retrying, "pause", (waits := []).append)
    hub.commit({"a.jsonl": CONTENT})
    spent = Reply(429, headers={"RateLimit": '"api";r=0;t=280'})
    hub.on_request = lambda request: sum(waits) < 280 and spent
    assert read(REPOSITORY).texts == TEXTS
    assert waits == [281]


@uses_a_server
@pytest.mark.parametrize(
    ("after", "seconds"), [("120", 120), ("date", 200), ("86400", 600), ("soon", 0), ("-5", 0)]
)
def test_a_web_server_is_given_the_time_that_it_asks_for(web, monkeypatch, after, seconds):
    monkeypatch.setattr(storage.retrying, "pause", (waits := []).append)
    after = formatdate(time.time() + seconds, usegmt=True) if after == "date" else after
    busy = Reply(429, headers={"Retry-After": after})
    web.on_request = lambda request: "Range" in request.headers and not waits and busy
    assert read(f"{web.url}/a.jsonl").texts == TEXTS
    assert waits == [pytest.approx(seconds, rel=0.2)]


@uses_a_server
@pytest.mark.parametrize("times", ["equal", "different", "absent"])
def test_mirrors_that_give_a_file_different_versions(web, times):
    dice, numbers = random.Random(0), itertools.count()

    def mirror(request):
        number = next(numbers) if times == "equal" else dice.randrange(3)
        saved = formatdate(number if times == "different" else 0, usegmt=True)
        headers = {} if times == "absent" else {"Last-Modified": saved}
        return ranged(request, CONTENT, ETag=f'"{number}"', **headers)

    web.on_request = mirror
    assert read(f"{web.url}/a.jsonl", 5000).texts == TEXTS


@uses_a_server
@pytest.mark.parametrize("command", ["train", "sweep"])
def test_nothing_is_reused_for_a_file_with_no_version(web, tmp_path, command):
    options = {"vocab_size": 258, "preset": "gpt2", "deduplicate": True, "output": tmp_path / "out"}
    options |= {"corpus": {"path": f"{web.url}/a.txt"}, "run": {"work_dir": tmp_path / "work"}}
    for word in ("ab", "cd"):
        web.on_request = lambda request, word=word: ranged(request, f"{word}\n".encode() * 9)
        if command == "train":
            tokenizer = isotok.train(**options)
        else:
            isotok.sweep(vary={"min_frequency": [2]}, data=["x y", "z"], **options)
            tokenizer = isotok.Tokenizer.load(tmp_path / "out/min_frequency=2")
        assert word in tokenizer.vocab


@uses_a_server
def test_a_set_does_not_keep_the_shards_of_a_file_with_no_version(web, tmp_path):
    tokenizer = isotok.train(corpus=["ab ab"], vocab_size=258, preset="gpt2")
    arguments = (tokenizer, f"{web.url}/a.txt", tmp_path / "out")
    web.on_request = lambda request: ranged(request, b"ab" * 9)
    assert isotok.tokenize(*arguments, format="megatron")["splits"]["train"]["tokens"] == 10
    web.on_request = lambda request: ranged(request, b"cd" * 9)
    with pytest.raises(ConfigError, match="no ETag or time"):
        isotok.tokenize(*arguments, format="megatron")
    again = isotok.tokenize(*arguments, format="megatron", overwrite=True)
    assert again["splits"]["train"]["tokens"] == 19


@uses_a_server
def test_a_private_or_unknown_dataset_is_named(hub, monkeypatch):
    hub.commit({"a.jsonl": CONTENT})
    assert "no such repository or revision" in refusal(f"{REPOSITORY}@none")
    assert "hf://name cannot be read: " in refusal("hf://name")
    hub.token = "secret"
    assert "set HF_TOKEN" in refusal(REPOSITORY)
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert read(REPOSITORY).texts == TEXTS


@uses_a_server
def test_a_file_on_a_web_server_that_fails_for_a_while(web, monkeypatch):
    web.files["/a.parquet"] = FORMATS["a.parquet"](RECORDS)
    web.on_request = lambda request: len(web.requests) % 7 in (1, 2) and Reply(503)
    for name in ("a.jsonl", "a.parquet"):
        assert read(f"{web.url}/{name}", 5000).texts == TEXTS
    assert {request.headers["Accept-Encoding"] for request in web.requests} == {"identity"}
    web.on_request = lambda request: Reply(503)
    with pytest.raises(OSError, match="still fails"):
        read(f"{web.url}/a.jsonl")


@uses_a_server
def test_a_file_that_changes_on_a_web_server(web):
    (shard,) = corpus.plan([Source(path=f"{web.url}/a.jsonl")]).shards(10**9)
    web.files["/a.jsonl"] = CONTENT.swapcase()
    with pytest.raises(InputError, match="changed while"):
        list(corpus.read(shard, PIPELINE, corpus.ReadReport()))


@uses_a_server
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(404), "has no file at"),
        (Reply(403), "Access denied"),
        (Reply(200, b"<html>Log in</html>", {"Content-Type": "text/html"}), "is a web page"),
        (Reply(200, CONTENT * 9), "does not serve parts"),
        (Reply(200, gzip.compress(b"x"), {"Content-Encoding": "gzip"}), "does not give the size"),
    ],
)
def test_what_a_web_server_cannot_give_is_named(web, reply, cause):
    web.on_request = lambda request: reply
    assert cause in refusal(f"{web.url}/a.jsonl")


@uses_a_server
def test_https(tmp_path):
    require_no_way_out()
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    command += f" subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}"
    subprocess.run(command.split(), check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    (local := tmp_path / "a.jsonl").write_bytes(CONTENT)
    call("train", "--corpus", local, "--vocab-size=400", "-o", tmp_path / "a")
    with Server(lambda request: ranged(request, CONTENT), tls=tls) as server:
        options = ["--corpus", f"{server.url}/a.jsonl", "--vocab-size=400", "-o", tmp_path / "b"]
        spawn("train", *options, env={"SSL_CERT_FILE": str(certificate)})
    assert len({(tmp_path / name / "tokenizer.json").read_bytes() for name in "ab"}) == 1


def test_any_installed_package_serves_a_corpus_and_no_folder_is_lost(monkeypatch):
    memory, listing, asked = fsspec.filesystem("memory"), MemoryFileSystem.ls, Counter()

    def fail_once(self, path, *arguments, **options):
        asked[path] += 1
        if asked[path] == 1:
            raise ConnectionResetError
        return listing(self, path, *arguments, **options)

    monkeypatch.setattr(MemoryFileSystem, "store", {})
    memory.pipe({"/data/a.jsonl": CONTENT, "/data/sub/b.jsonl": CONTENT, "/data/.git/c": b"x"})
    monkeypatch.setattr(MemoryFileSystem, "ls", fail_once)
    assert read("memory://data", 5000).texts == sorted(TEXTS * 2)
    assert len(asked) == 2
    with pytest.raises(ConfigError, match="Cannot write to memory://data/c"):
        storage.write_bytes("memory://data/c", b"")


def test_a_scheme_that_nothing_serves_is_named():
    assert "whose fsspec package is installed" in refusal("nothing://data")


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hunter2@bucket/a.txt",
        "sftp://me:hunter2@127.0.0.1:9/a.txt",
        "https://hunter2@127.0.0.1:9/a.txt",
        "https://me:hunter2@127.0.0.1:9/a.txt?signature=hunter2",
    ],
)
def test_credentials_in_a_path_are_refused_and_not_repeated(url):
    with pytest.raises(ConfigError, match="credentials") as caught:
        read(url)
    assert "hunter2" not in str(caught.value)
