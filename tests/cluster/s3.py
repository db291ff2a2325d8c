"""A real S3 server (moto) on loopback, through which a test watches and disturbs a run."""

import logging
import re
import threading
from typing import NamedTuple

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server


class Request(NamedTuple):
    verb: str
    path: str
    sender: str
    """The access key, which is different on each node."""

    def reads(self, prefix):
        return self.verb == "GET" and self.path.startswith(prefix)


class S3:
    def __init__(self):
        self.requests = []
        self.on_request = None
        """Called with each request. If it returns True, the server answers 503."""
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.client = boto3.client("s3", endpoint_url=self.url)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def reads(self, prefix):
        return [request for request in self.requests if request.reads(prefix)]

    def files(self, bucket, prefix):
        listing = self.client.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", [])
        read = self.client.get_object
        return {
            entry["Key"].removeprefix(prefix): read(Bucket=bucket, Key=entry["Key"])["Body"].read()
            for entry in listing
        }

    def _serve(self, environ, start_response):
        sender = re.search(r"Credential=([^/]*)", environ["HTTP_AUTHORIZATION"])[1]
        request = Request(environ["REQUEST_METHOD"], environ["PATH_INFO"], sender)
        self.requests.append(request)
        if (react := self.on_request) and react(request):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("503 Slow Down", [("Content-Length", "0"), ("Connection", "close")])
            return []
        return self._moto(environ, start_response)
