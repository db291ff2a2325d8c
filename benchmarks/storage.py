"""The memory of an upload to S3, and the time from SIGTERM to exit while a bucket hangs.

The server is a stand-in on loopback that keeps nothing, and takes 0.2 s for each part.
"""

import os
import subprocess
import sys
import threading
import time

from tests.helpers.http_server import Reply, Server
from tests.helpers.ray_guard import SETTINGS

UPLOAD = """
import os, resource
from isotok import storage
storage.write_bytes("s3://bucket/small", b"small")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
with storage.open_output("s3://bucket/large") as stream:
    for _ in range({megabytes}):
        stream.write(os.urandom(10**6))
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 // 10**6)
"""


def accept(request):
    request.body = b""
    if request.verb == "PUT":
        time.sleep(0.2)
        return Reply(200, headers={"ETag": '"part"'})
    name = "Initiate" if "?uploads" in request.target else "Complete"
    tag = f"{name}MultipartUploadResult"
    return Reply(200, f"<{tag}><UploadId>1</UploadId></{tag}>".encode())


def main():
    with Server(accept) as server:
        environment = os.environ | SETTINGS | {"AWS_ENDPOINT_URL": server.url}
        for megabytes in (300, 600):
            command = [sys.executable, "-c", UPLOAD.format(megabytes=megabytes)]
            more = int(subprocess.check_output(command, env=environment))
            print(f"Uploading {megabytes} MB: {more} MB more memory")

        asked, never = threading.Event(), threading.Event()
        server.on_request = lambda request: asked.set() or never.wait()
        options = ["--corpus=s3://bucket/data", "--vocab-size=300", "--output=s3://bucket/out"]
        run = subprocess.Popen([sys.executable, "-m", "isotok", "train", *options], env=environment)
        asked.wait()
        start = time.monotonic()
        run.terminate()
        run.wait()
        print(f"SIGTERM to exit: {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
