"""SeaweedFS, a real S3 server that checks signatures, behind a proxy that tests watch."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.cluster.nodes import answers, free_port, wait_until
from tests.helpers.http_server import Server, forward_to
from tests.infrastructure.network import require_no_way_out

TEAM_BUCKET, TEAM_KEY = "company", "team"
"""That access key has the usual secret, and may use only the prefix `team/` of that bucket."""


class Seaweed(Server):
    def __init__(self, port):
        super().__init__(forward_to(port), ("0.0.0.0", 0))  # Hosts reach it through their bridge.
        self.url = f"http://127.0.0.1:{self.server_port}"
        options = {"endpoint_url": f"http://127.0.0.1:{port}"}
        self.client = boto3.client("s3", config=Config(retries={"max_attempts": 0}), **options)

    def new_bucket(self, name=None):
        self.client.create_bucket(Bucket=(name := name or f"b{secrets.token_hex(6)}"))
        return f"s3://{name}"

    def put(self, url, content, **options):
        bucket, _, key = url.removeprefix("s3://").partition("/")
        return self.client.put_object(Bucket=bucket, Key=key, Body=content, **options)

    def files(self, folder):
        bucket, _, prefix = f"{folder}/".removeprefix("s3://").partition("/")
        listed = self.client.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", [])
        keys = [entry["Key"] for entry in listed if not entry["Key"].endswith("/")]
        read = self.client.get_object
        return {k.removeprefix(prefix): read(Bucket=bucket, Key=k)["Body"].read() for k in keys}

    def is_ready(self):
        with suppress(BotoCoreError, ClientError):
            return self.put(f"{self.new_bucket()}/ready", b"x" * 5000)


def _identities():
    limited = [f"{action}:{TEAM_BUCKET}/team/*" for action in ("Read", "Write", "List")]
    secret = os.environ["AWS_SECRET_ACCESS_KEY"]
    return [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": actions}
        for key, actions in ((os.environ["AWS_ACCESS_KEY_ID"], ["Admin"]), (TEAM_KEY, limited))
    ]


@contextmanager
def seaweed(folder):
    """It takes its keys from the AWS variables, which tests/helpers/ray_guard.py sets."""
    require_no_way_out()
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    command = ["setpriv", "--pdeathsig=KILL"]  # It ends even if the tests are killed.
    command += ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=512", "-volume.max=5000"]
    command += ["-master.raftHashicorp", "-master.electionTimeout=1s", "-s3.port.iceberg=0"]
    command += ["-volume.minFreeSpace=0", *(f"-{name}={port}" for name, port in ports.items())]
    (config := folder / "s3.json").write_text(json.dumps({"identities": _identities()}))
    command.append(f"-s3.config={config}")
    with (log := folder / "log").open("w") as output:
        environment = os.environ | {"HOME": str(folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        with Seaweed(ports["s3.port"]) as proxy:
            wait_until(
                lambda: server.poll() or (answers(ports["s3.port"]) and proxy.is_ready()), "weed"
            )
            assert server.poll() is None, log.read_text()
            yield proxy
    finally:
        server.kill()
        server.wait()
