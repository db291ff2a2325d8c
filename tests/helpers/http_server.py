"""A server on loopback that stands in for a service, or stands before one and disturbs it."""

import http.client
import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    verb: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    sender: str

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    """A Content-Length that is longer than the body makes a reply that is cut short."""


def ranged(request, content, **headers):
    """The part of a file that the request asks for."""
    if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))):
        return Reply(200, content, headers)
    start = int(asked[1])
    part = content[start : int(asked[2] or len(content)) + 1]
    span = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
    return Reply(206, part, headers | {"Content-Range": span})


def forward_to(port, host="127.0.0.1"):
    def forward(request):
        with closing(http.client.HTTPConnection(host, port)) as connection:
            headers = {k: v for k, v in request.headers.items() if k.lower() not in _OF_ONE_HOP}
            connection.request(request.verb, request.target, request.body or None, headers)
            reply = connection.getresponse()
            headers = {k.title(): v for k, v in reply.getheaders() if k.lower() not in _OF_ONE_HOP}
            return Reply(reply.status, reply.read(), headers)

    return forward


_OF_ONE_HOP = ("connection", "expect", "transfer-encoding")


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer, address=("127.0.0.1", 0), tls=None):
        super().__init__(address, _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address[0]}:{self.server_port}"
        self.answer = answer
        self.on_request = None
        """Called first with each request. If it returns a Reply, that is sent instead."""
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_bind(self):
        """The standard one looks up the host's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        request = Request(
            self.command, self.path, self.headers, self.body(), self.client_address[0]
        )
        self.server.requests.append(request)
        react = self.server.on_request
        reply = (react and react(request)) or self.server.answer(request)
        self.send_response_only(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Connection", "close")
        with suppress(OSError):  # The client need not read it all.
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve
