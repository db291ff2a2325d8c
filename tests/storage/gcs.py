"""An emulator of Cloud Storage, with the behaviour that it lacks added from Google's documents."""

import gzip
import json
import secrets
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import requests
from gcp_storage_emulator.server import create_server

from tests.cluster.nodes import free_port
from tests.helpers.http_server import Reply, Server, forward_to
from tests.infrastructure.network import require_no_way_out

PAGE = 25


class Gcs(Server):
    def __init__(self, port):
        super().__init__(self._answer)
        self._forward, self._direct = forward_to(port), f"http://127.0.0.1:{port}"
        self._encoded = set()

    def new_bucket(self, name=None):
        name = name or f"b{secrets.token_hex(6)}"
        requests.post(f"{self._direct}/storage/v1/b", json={"name": name}).raise_for_status()
        return f"gs://{name}"

    def put(self, url, content, ContentEncoding=None, ContentType="text/plain"):
        bucket, _, name = url.removeprefix("gs://").partition("/")
        start = requests.post(
            f"{self._direct}/upload/storage/v1/b/{bucket}/o",
            params={"uploadType": "resumable", "name": name},
            json={"name": name, "contentType": ContentType},
        )
        requests.put(start.headers["Location"], content).raise_for_status()
        if ContentEncoding:
            self._encoded.add(f"/storage/v1/b/{bucket}/o/{name}")

    def _answer(self, request):
        query = dict(parse_qsl(urlsplit(request.target).query))
        if request.path.count("/") == 4:  # As for a role that may only use objects.
            return Reply(403)
        if query.get("alt") == "media" and request.path.removeprefix("/download") in self._encoded:
            if "gzip" not in request.headers.get("Accept-Encoding", ""):
                del request.headers["Range"]
                return Reply(200, gzip.decompress(self._forward(request).body))
            reply = self._forward(request)
            reply.headers["Content-Encoding"] = "gzip"
            return reply
        if request.verb == "GET" and request.path.endswith("/o"):
            request.target = (
                requests.Request(
                    "GET", self._direct + request.path, params={"prefix": query.get("prefix", "")}
                )
                .prepare()
                .path_url
            )
            if (reply := self._forward(request)).status != 200:
                return reply
            items, start = json.loads(reply.body)["items"], int(query.get("pageToken", 0))
            stop = start + min(PAGE, int(query.get("maxResults", PAGE)))
            more = {"nextPageToken": str(stop)} if stop < len(items) else {}
            return Reply(200, json.dumps({"items": items[start:stop]} | more).encode())
        return self._forward(request)


@contextmanager
def emulator():
    require_no_way_out()
    with create_server("127.0.0.1", port := free_port(), in_memory=True), Gcs(port) as server:
        yield server
