"""Buckets as they really behave, on SeaweedFS and on an emulator of Cloud Storage."""

import base64
import gzip
import json
import os
import random
import signal
import subprocess
import sys
import threading
from collections import Counter

import google_crc32c
import pytest

from isotok import corpus, storage
from isotok.config.sources import Source
from tests.cluster.nodes import wait_until
from tests.corpus.files import FORMATS, as_jsonl, read, refusal
from tests.helpers import corpora
from tests.helpers.command_line import call, spawn
from tests.helpers.http_server import Reply, Server
from tests.storage.objects import CONTENT, RECORDS, TEXTS, is_download

pytestmark = pytest.mark.infrastructure


def crc32c(content):
    return base64.b64encode(google_crc32c.Checksum(content).digest()).decode()


def downloads(store):
    return sum(map(is_download, store.requests))


def test_every_request_is_tried_again(store, monkeypatch):
    monkeypatch.setattr(storage.retrying, "RETRY_DELAYS", (0,) * 8)
    seen = Counter()

    def fail_at_first(request):
        seen[key := (request.verb, request.target, request.headers["Range"])] += 1
        return Reply(503) if seen[key] == 1 else None

    store.on_request = fail_at_first
    storage.write_bytes(f"{store.bucket}/first", FORMATS["a.parquet"](RECORDS))
    storage.move(f"{store.bucket}/first", f"{store.bucket}/data/a.parquet")
    assert read(store.bucket).texts == TEXTS
    assert {"GET", "DELETE"} < {verb for verb, _, _ in seen}


def test_a_reply_that_is_cut_short_is_fetched_again(store):
    def cut_every_other(request):
        if is_download(request) and downloads(store) % 2:
            reply = store.answer(request)
            return Reply(reply.status, reply.body[:100], reply.headers)
        return None

    store.put(path := f"{store.bucket}/a.jsonl", CONTENT)
    store.on_request = cut_every_other
    assert read(path).texts == TEXTS
    assert downloads(store) >= 2


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_store_that_stays_down_is_not_taken_for_a_damaged_file(store, name):
    store.put(path := f"{store.bucket}/{name}", FORMATS[name](RECORDS * 4))
    store.on_request = lambda request: is_download(request) and downloads(store) > 1 and Reply(503)
    with pytest.raises(OSError, match="still fails after 4 tries") as caught:
        read(path)
    assert caught.value.filename == path


def test_denied_access_and_a_missing_bucket_fail_soon(store):
    assert "has no file at" in refusal(f"{store.bucket}-none/data")
    assert "has no file at" in refusal(f"{store.bucket}-none")
    store.requests.clear()
    store.on_request = lambda request: Reply(403)
    assert "credentials" in refusal(f"{store.bucket}/a.txt")
    assert len(store.requests) == 3 * 2  # Each try asks for the object, and then for the folder.


def test_an_object_with_content_encoding_gzip_is_read_whole(store):
    records = corpora.records(600)
    store.put(f"{store.bucket}/a.jsonl", gzip.compress(as_jsonl(records)), ContentEncoding="gzip")
    assert read(store.bucket, 5000).texts == sorted(record["text"] for record in records)


def test_markers_of_folders_are_not_taken_for_files(store):
    # SeaweedFS cannot hold a file and a folder of one name, so there the replies are rewritten.
    def show_markers(request):
        if request.verb == "HEAD" and request.path.endswith(("/data", "/data/sub")):
            return Reply(200, headers={"Content-Type": "application/x-directory", "ETag": '"0"'})
        if "list-type" in request.target and "delimiter=%2F" not in request.target:
            marker = b"<Contents><Key>data/sub</Key><Size>0</Size></Contents><Contents>"
            return Reply(200, store.answer(request).body.replace(b"<Contents>", marker, 1))
        return None

    store.put(f"{store.bucket}/data/sub/a.jsonl", CONTENT)
    if store.bucket.startswith("s3"):
        store.on_request = show_markers
    else:
        for name in ("data", "data/sub", "data/other/"):
            store.put(f"{store.bucket}/{name}", b"", ContentType="application/x-directory")
    for path in (f"{store.bucket}/data", f"{store.bucket}/data/"):
        assert read(path).texts == TEXTS
        assert len(corpus.plan([Source(path=path)]).files) == 1


def test_gcs_reads_a_name_with_two_slashes(gs):
    gs.put(f"{gs.bucket}/data//a.jsonl", CONTENT)
    assert read(f"{gs.bucket}/data").texts == TEXTS


def test_s3_names_a_key_with_two_slashes(s3):
    s3.put(f"{s3.bucket}/data/a.jsonl", CONTENT)
    # SeaweedFS would drop the second slash.
    s3.on_request = lambda request: (
        "list-type" in request.target
        and Reply(200, s3.answer(request).body.replace(b"data/a.", b"data//a."))
    )
    assert f"{s3.bucket}/data//a.jsonl cannot be used" in refusal(f"{s3.bucket}/data")
    s3.on_request = None
    assert read(f"{s3.bucket}/data").texts == TEXTS


def test_listing_gcs_downloads_nothing_and_asks_nothing_about_each_file(gs):
    for number in range(64):
        gs.put(f"{gs.bucket}/{number}.txt", b"text")
    gs.on_request = lambda request: len(gs.requests) == 2 and Reply(503)
    files = corpus.plan([Source(path=f"{gs.bucket}/")]).files
    assert len(files) == 64
    assert {request.path.rpartition("/")[2] for request in gs.requests} == {"o"}
    assert storage.stat(files[0].path) == files[0]
    assert not downloads(gs)


def test_gcs_with_and_without_credentials(gs, tmp_path):
    def metadata(request):
        facts = {"access_token": "secret", "expires_in": 3600, "email": "default", "scopes": []}
        headers = {"Metadata-Flavor": "Google", "Content-Type": "application/json"}
        if request.path.endswith(("/token", "/default/")):
            return Reply(200, json.dumps(facts).encode(), headers)
        return Reply(200 if request.path == "/" else 404, headers={"Metadata-Flavor": "Google"})

    def train(answer, expect):
        with Server(answer) as server:
            host = server.url.removeprefix("http://")
            settings = {"NO_GCE_CHECK": "", "GCE_METADATA_HOST": host, "GCE_METADATA_IP": host}
            options = ["--corpus", gs.bucket, "--vocab-size=300", "-o", tmp_path / "out"]
            said = spawn("train", *options, env=settings, expect=expect).err
            assert server.requests
            return said

    gs.put(f"{gs.bucket}/a.jsonl", CONTENT)
    train(lambda request: Reply(404), expect=0)
    assert not any("Authorization" in request.headers for request in gs.requests)

    gs.requests.clear()
    gs.on_request = lambda r: r.headers["Authorization"] != "Bearer secret" and Reply(401)
    assert "has no Google credentials" in train(lambda request: Reply(404), expect=2)
    train(metadata, expect=0)


def test_gcs_resumes_a_large_upload_at_the_part_that_failed(gs):
    def parts():
        return [
            request.headers["Content-Range"] for request in gs.requests if request.verb == "PUT"
        ]

    content = random.Random(0).randbytes(1 << 20) * 17
    gs.on_request = lambda request: request.verb == "PUT" and len(parts()) == 2 and Reply(503)
    storage.write_bytes(path := f"{gs.bucket}/a", content)
    first, failed, again = parts()
    assert first != failed == again
    assert gs.requests[-1].headers["x-goog-hash"] == f"crc32c={crc32c(content)}"
    assert storage.read_bytes(path) == content


def test_gcs_sends_an_upload_again_when_its_checksum_is_refused(gs):
    refused = Reply(400, b"Provided CRC32C doesn't match calculated CRC32C.")
    gs.on_request = lambda request: len(gs.requests) == 1 and refused
    storage.write_bytes(path := f"{gs.bucket}/a", CONTENT)
    assert [crc32c(CONTENT).encode() in request.body for request in gs.requests] == [True, True]
    assert storage.read_bytes(path) == CONTENT


def test_a_credentials_file_that_is_missing_is_named(gs, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "none.json"))
    assert "none.json was not found" in refusal(gs.bucket)


def test_each_bucket_is_reached_in_its_own_region(s3):
    regions = {s3.bucket: "eu-west-1", s3.new_bucket(): "ap-south-1"}

    def redirect(request):
        region = regions["s3://" + request.path.split("/")[1]]
        is_right = f"/{region}/s3/" in request.headers.get("Authorization", "")
        return not is_right and Reply(301, headers={"x-amz-bucket-region": region})

    s3.on_request = redirect
    reading, writing = regions
    s3.put(f"{reading}/a.jsonl", CONTENT)
    assert read(f"{reading}/a.jsonl").texts == TEXTS
    storage.write_bytes(f"{writing}/a", b"text")
    assert s3.files(writing) == {"a": b"text"}


@pytest.mark.parametrize("failing", ["?uploads", "partNumber=2", "partNumber=4"])
def test_an_upload_that_fails_part_way_leaves_the_earlier_object(s3, failing):
    content = random.Random(0).randbytes(1 << 20) * 35
    s3.put(path := f"{s3.bucket}/a", b"old")
    s3.on_request = lambda request: failing in request.target and Reply(503)
    with pytest.raises(OSError, match="still fails"):
        storage.write_bytes(path, content)
    assert s3.files(s3.bucket) == {"a": b"old"}
    s3.on_request = None
    storage.write_bytes(path, content)
    assert s3.files(s3.bucket) == {"a": content}


@pytest.mark.parametrize(
    ("stage", "hangs"),
    [
        ("listing", lambda request: True),
        ("counting", lambda request: is_download(request) and "a.jsonl" in request.path),
        ("writing", lambda request: b'"merges"' in request.body),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sigterm_ends_a_run_while_the_bucket_hangs(store, stage, hangs):
    hanging, released = threading.Event(), threading.Event()

    def hang(request):
        if hanging.is_set() or hangs(request):
            hanging.set()
            released.wait()

    store.put(f"{store.bucket}/data/a.jsonl", CONTENT)
    store.on_request = hang
    options = ["--corpus", f"{store.bucket}/data", "--vocab-size=300", "-o", f"{store.bucket}/out"]
    command = [sys.executable, "-m", "isotok", "train", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: hanging.is_set() or run.poll() is not None, stage)
            run.send_signal(signal.SIGTERM)
            # Less than a request's own timeout, and far more than a busy machine needs.
            assert run.communicate(timeout=40)[1].endswith("error: Interrupted.\n")
            assert run.returncode == 1
        finally:
            run.kill()
            released.set()


def test_a_run_in_a_bucket_gives_the_local_bytes_and_resumes(store, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(CONTENT)
    store.put(f"{store.bucket}/data/a.jsonl", CONTENT)
    call("train", "--corpus", tmp_path / "a.jsonl", "--vocab-size=400", "-o", tmp_path / "out")
    options = ["--corpus", f"{store.bucket}/data", f"--set=run.work_dir={store.bucket}/work"]
    for size in (300, 400):
        said = call("train", *options, f"--vocab-size={size}", "-o", f"{store.bucket}/out").err
    assert "Reusing the counts" in said
    for name in set(os.listdir(tmp_path / "out")) - {"run.json"}:
        expected = (tmp_path / "out" / name).read_bytes()
        assert storage.read_bytes(f"{store.bucket}/out/{name}") == expected
