"""Reaching a bucket, and trying again while the trouble may pass."""

import errno
import os
import re
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from pyarrow import fs

from isotok.stopping import pause
from isotok.storage.files import refuse_credentials

T = TypeVar("T")

RETRY_DELAYS = (0.25, 0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between tries. Sleeping here, and not in the client, lets Ctrl-C through."""

_MISSING = re.compile("NO_SUCH_(KEY|BUCKET)|RESOURCE_NOT_FOUND|NOT_FOUND|status 404|not found")
_DENIED = re.compile(
    "ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT|PERMISSION_DENIED|UNAUTHENTICATED"
    "|status 40[13]"
)


def attempt(url: str, action: Callable[[Any, str], T]) -> T:
    """Call `action(filesystem, key)`, which must be harmless to repeat."""
    delays = iter(RETRY_DELAYS)
    while True:
        try:
            return action(_filesystem(url), key_of(url))
        except OSError as error:
            if isinstance(error, FileNotFoundError) or _MISSING.search(str(error)):
                raise FileNotFoundError(errno.ENOENT, "No such object or bucket", url) from error
            if isinstance(error, PermissionError) or _DENIED.search(str(error)):
                reason = "Access denied; check the credentials on every machine"
                raise PermissionError(errno.EACCES, reason, url) from error
            if (delay := next(delays, None)) is None:
                reason = f"The store still fails after {len(RETRY_DELAYS) + 1} tries ({error})"
                raise OSError(errno.EIO, reason, url) from error
        pause(delay)


def key_of(url: str) -> str:
    return url.partition("://")[2].rstrip("/")


def _filesystem(url: str) -> Any:
    scheme = url.partition("://")[0]
    bucket = key_of(url).partition("/")[0]
    refuse_credentials(url)
    settings = [item for item in os.environ.items() if item[0].startswith(("AWS_", "GOOGLE_"))]
    return _connect(scheme, bucket, frozenset(settings))


@cache
def _connect(scheme: str, bucket: str, settings: frozenset[tuple[str, str]]) -> Any:
    """Made in each process: a pickled filesystem carries its secret key."""
    if scheme == "gs":
        return fs.GcsFileSystem(retry_time_limit=timedelta(seconds=5))
    setting = dict(settings).get
    endpoint = setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL")
    region = setting("AWS_REGION") or setting("AWS_DEFAULT_REGION")
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
        connect_timeout=10,
        request_timeout=60,
        allow_delayed_open=True,
    )
