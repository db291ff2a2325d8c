"""Buckets that deny access: for a moment, outside a prefix, or for a reason of their own."""

import itertools
import json
import os
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest
from google.oauth2.credentials import Credentials

from isotok import storage
from tests.corpus.files import read, refusal
from tests.helpers.command_line import call
from tests.helpers.http_server import Reply
from tests.infrastructure.seaweed import TEAM_BUCKET, TEAM_KEY
from tests.storage.objects import CONTENT, TEXTS, is_download

pytestmark = pytest.mark.infrastructure


def s3_error(status, code, message):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


def gcs_error(status, message):
    return Reply(status, json.dumps({"error": {"code": status, "message": message}}).encode())


def outside_the_prefix(request):
    """The emulator checks no credentials, so this stands in for a grant on `team/`."""
    query = dict(parse_qsl(urlsplit(request.target).query))
    name = request.path.partition("/o/")[2] or query.get("prefix") or query.get("name")
    is_allowed = name.startswith("team/") if name is not None else b'"team/' in request.body
    return not is_allowed and gcs_error(403, "No storage.objects.get access")


def test_a_run_limited_to_a_prefix_lasts_through_passing_refusals(store, tmp_path, monkeypatch):
    bucket, is_s3 = store.new_bucket(TEAM_BUCKET), store.bucket.startswith("s3")
    for name in ("team/data/a.jsonl", "other/a.jsonl"):
        store.put(f"{bucket}/{name}", CONTENT)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", TEAM_KEY)
    store.on_request = limit = None if is_s3 else outside_the_prefix
    assert "Access denied" in refusal(f"{bucket}/other/")
    assert read(f"{bucket}/team/").texts == read(f"{bucket}/team").texts == TEXTS

    statuses, sent, seen, lock = itertools.cycle([401, 403, 429, 503]), [], set(), threading.Lock()

    def fail_each_request_once(request):
        with lock:
            if (key := (request.verb, request.target, request.headers["Range"])) in seen:
                return limit and limit(request)
            seen.add(key)
            sent.append(next(statuses))
            return Reply(sent[-1])

    monkeypatch.setattr(storage.retrying, "RETRY_DELAYS", (0,) * 8)
    store.on_request = fail_each_request_once
    (tmp_path / "a.jsonl").write_bytes(CONTENT)
    call("train", "--corpus", tmp_path / "a.jsonl", "--vocab-size=300", "-o", tmp_path / "out")
    options = ["--corpus", f"{bucket}/team/", f"--set=run.work_dir={bucket}/team/work"]
    call("train", *options, "--vocab-size=300", "-o", f"{bucket}/team/out")
    store.on_request = None
    assert len(sent) > 20
    written = [
        file.path.rpartition("/team/out/")[2] for file in storage.list_files(f"{bucket}/team/out")
    ]
    assert written == sorted(os.listdir(tmp_path / "out"))
    for path in (tmp_path / "out").iterdir():
        if path.name != "run.json":
            assert storage.read_bytes(f"{bucket}/team/out/{path.name}") == path.read_bytes()


def test_a_file_that_is_denied_is_not_taken_for_a_missing_one(store):
    store.put(path := f"{store.bucket}/a.jsonl", CONTENT)
    store.on_request = lambda request: len(store.requests) == 1 and Reply(403)
    assert storage.stat(path).size == len(CONTENT)


def test_a_gcs_token_that_is_revoked_during_a_download_is_replaced(gs, monkeypatch):
    tokens = (Credentials(f"token{number}") for number in itertools.count())
    monkeypatch.setattr("google.auth.default", lambda scopes: (next(tokens), None))
    gs.put(path := f"{gs.bucket}/a.jsonl", CONTENT)
    with storage.open_input(path) as stream:
        start = stream.read(10)
        gs.on_request = lambda r: r.headers["Authorization"] == "Bearer token0" and Reply(401)
        assert start + stream.read() == CONTENT


def test_s3_keys_that_expire_during_a_download_are_read_again(s3, monkeypatch, tmp_path):
    def save_key(key):
        keys.write_text(f"[default]\naws_access_key_id={key}\naws_secret_access_key={secret}\n")

    key, secret = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
    s3.put(path := f"{s3.bucket}/a.jsonl", CONTENT)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(keys := tmp_path / "credentials"))
    save_key("old")
    headers = {"ETag": s3.client.head_object(Bucket=s3.bucket[5:], Key="a.jsonl")["ETag"]}
    s3.on_request = lambda request: Reply(200, CONTENT, headers)
    with storage.open_input(path) as stream:
        save_key(key)
        expired = s3_error(400, "ExpiredToken", "The provided token has expired.")
        s3.on_request = lambda r: "=old/" in r.headers.get("Authorization", "") and expired
        assert stream.read() == CONTENT


def test_a_denial_has_the_reason_that_the_store_gave(store):
    reason = "The key is disabled"
    is_s3 = store.bucket.startswith("s3")
    reply = s3_error(403, "AccessDenied", reason) if is_s3 else gcs_error(403, reason)
    store.put(path := f"{store.bucket}/a.jsonl", CONTENT)
    store.on_request = lambda request: is_download(request) and reply
    assert reason in refusal(path)


def test_an_archived_object_is_named_at_once(s3):
    reason = "The operation is not valid for the object's storage class"
    s3.put(path := f"{s3.bucket}/a.jsonl", CONTENT)
    s3.on_request = lambda r: is_download(r) and s3_error(403, "InvalidObjectState", reason)
    said = refusal(path)
    assert f"{path} is archived" in said and reason in said and "credentials" not in said
    assert sum(map(is_download, s3.requests)) == 1


def test_a_gcs_bucket_whose_requester_pays(gs, monkeypatch):
    gs.put(f"{gs.bucket}/a.jsonl", CONTENT)
    unpaid = gcs_error(400, "Bucket is a requester pays bucket but no user project provided.")
    gs.on_request = lambda request: "userProject=mine" not in request.target and unpaid
    assert "set GOOGLE_CLOUD_QUOTA_PROJECT" in refusal(gs.bucket)
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "mine")
    assert read(gs.bucket).texts == TEXTS


def test_gcs_is_given_the_time_that_it_asks_for(gs, monkeypatch):
    monkeypatch.setattr(storage.retrying, "pause", (waits := []).append)
    gs.put(f"{gs.bucket}/a.jsonl", CONTENT)
    gs.on_request = lambda request: not waits and Reply(429, headers={"Retry-After": "90"})
    assert read(gs.bucket).texts == TEXTS
    assert waits == [90]


@pytest.mark.parametrize(("profile", "region"), [("", "eu-north-1"), ("work", "us-gov-west-1")])
def test_the_aws_profile_gives_the_region_and_endpoint(s3, monkeypatch, tmp_path, profile, region):
    (config := tmp_path / "config").write_text(
        f"[default]\nregion = eu-north-1\nendpoint_url = {s3.url}\n"
        f"[profile work]\nregion = us-gov-west-1\nendpoint_url = {s3.url}\n"
        "s3 =\n  max_concurrent_requests = 20\n"
    )
    s3.put(f"{s3.bucket}/a.jsonl", CONTENT)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    monkeypatch.setenv("AWS_PROFILE", profile)
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    assert read(s3.bucket).texts == TEXTS
    assert all(f"/{region}/s3/" in request.headers["Authorization"] for request in s3.requests)
