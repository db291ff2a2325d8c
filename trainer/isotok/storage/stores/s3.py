"""Amazon S3 and the stores that speak its protocol, through pyarrow.fs.

pyarrow and requests are imported only where needed, to keep start-up fast.
"""

import configparser
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from isotok.errors import InputError, first_line
from isotok.storage.files import File
from isotok.storage.stores.refusals import denied
from isotok.storage.stores.store import Bucket, ReadAt

T = TypeVar("T")

_MISSING = re.compile("NO_SUCH_(KEY|BUCKET)|RESOURCE_NOT_FOUND|status 404|not found")
# An expired token gets a 400, and the reply to a HEAD has no body to say so.
_DENIED = re.compile(
    "ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT|status 40[13]|"
    "(Expired|Invalid)Token|status 400. during HeadObject"
)
_ARCHIVED = re.compile(
    "INVALID_OBJECT_STATE|InvalidObjectState|object's (storage class|access tier)"
)
_ADVICE = "Check the credentials on every machine. A Requester Pays bucket must be copied first"
_MAY_BE_ELSEWHERE = re.compile("status (30[17]|400)|PermanentRedirect|AuthorizationHeaderMalformed")
_PART = 10 << 20  # Arrow uploads in parts of this size.
_PARTS_AT_ONCE = 3


class S3(Bucket):
    def __init__(self, bucket: str) -> None:
        setting, profile = os.environ.get, _profile().get
        self._bucket = bucket
        self._endpoint = (
            setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL") or profile("endpoint_url")
        )
        self._region = (
            setting("AWS_REGION")
            or setting("AWS_DEFAULT_REGION")
            or profile("region")
            or "us-east-1"
        )
        self._clients: dict[tuple[str, bool], Any] = {}

    def stat(self, url: str) -> File | None:
        folder = File(url, 0, "", is_folder=True)
        if "/" not in _key(url):
            return folder
        try:
            file = self.open(url)[0]
            # Some tools mark a folder with an empty object of the same name.
            return folder if not file.size and self._list(url, recursive=False) else file
        except FileNotFoundError:
            pass
        except PermissionError:
            # Credentials for `team/*` may list that folder, but not ask for an object `team`.
            if self._list(url, recursive=False):
                return folder
            raise
        with suppress(FileNotFoundError):
            if self._call(lambda client: client.get_file_info(_key(url))).type.name == "Directory":
                return folder
        return None

    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        """Arrow's listing has no ETags, so the versions are left empty."""
        found = self._list(folder, recursive=True)
        return [File(f"s3://{info.path}", info.size, "") for info in found if info.is_file]

    def open(self, url: str) -> tuple[File, ReadAt]:
        if "//" in _key(url):
            raise InputError(
                f"{url} cannot be used, as the S3 client takes no name with two slashes in a row. "
                "Give the object a name with single slashes."
            )
        if "/" not in _key(url):
            raise FileNotFoundError(url)
        handle = self._call(lambda client: client.open_input_file(_key(url)))
        tags = {name.lower(): value for name, value in handle.metadata().items()}
        tag = tags.get("etag", b"").decode() or str(
            self._call(lambda client: client.get_file_info(_key(url))).mtime_ns
        )

        def read_at(start: int, size: int) -> bytes:
            # The SDK parses an error's text out of this buffer, so zeros must follow that text.
            buffer = bytearray(size)
            handle.seek(start)
            count = self._call(lambda _: handle.readinto(buffer), name=url)
            return bytes(memoryview(buffer)[:count])

        return File(url, handle.size(), tag), read_at

    def write(self, url: str, content: BinaryIO, size: int) -> None:
        def upload(client: Any) -> None:
            content.seek(0)
            with client.open_output_stream(_key(url), compression=None) as stream:
                for number, part in enumerate(iter(lambda: content.read(_PART), b""), 1):
                    stream.write(part)
                    if number % _PARTS_AT_ONCE == 0:
                        stream.flush()  # Arrow would queue the whole file in memory.

        self._call(upload, in_parts=size >= _PART)

    def copy(self, source: str, destination: str) -> None:
        self._call(lambda client: client.copy_file(_key(source), _key(destination)))

    def delete(self, url: str) -> None:
        def delete_file(key: str) -> None:
            self._call(lambda client: client.delete_file(key))

        if self._call(lambda client: client.get_file_info(_key(url))).type.name != "Directory":
            delete_file(_key(url))
            return
        try:
            self._call(lambda client: client.delete_dir(_key(url)))
        except PermissionError:
            # SeaweedFS lets only a key for the whole bucket delete many objects in one request.
            for file in self.list_files(url, lambda _: True):
                with suppress(FileNotFoundError):
                    delete_file(_key(file.path))

    def _list(self, folder: str, recursive: bool) -> Any:
        from pyarrow.fs import FileSelector

        selector = FileSelector(_key(folder), recursive=recursive, allow_not_found=True)
        return self._call(lambda client: client.get_file_info(selector))

    def _call(self, action: Callable[[Any], T], in_parts: bool = False, name: str = "") -> T:
        region = self._region
        try:
            return action(self._client(region, in_parts))
        except OSError as error:
            if _MAY_BE_ELSEWHERE.search(str(error)):
                self._region = self._own_region() or region
                if self._region != region:
                    return self._call(action, in_parts, name)
            if _MISSING.search(str(error)):
                raise FileNotFoundError(self._bucket) from error
            reason = first_line(error).rpartition("AWS Error ")[2].rstrip(".")
            if _ARCHIVED.search(reason):
                raise InputError(
                    f"{name or 'The object'} is archived ({reason}). Restore it, or leave it out."
                ) from None
            if _DENIED.search(str(error)):
                raise denied(reason, _ADVICE) from error
            raise
        except ValueError as error:
            raise InputError(f"s3://{self._bucket}: {first_line(error)}. Check the path.") from None

    def _own_region(self) -> str | None:
        """Ask S3 for the bucket's region. Even a reply that refuses access names it."""
        import requests

        endpoint = self._endpoint or "s3.amazonaws.com"
        url = f"{'' if '://' in endpoint else 'https://'}{endpoint.rstrip('/')}/{self._bucket}"
        return requests.head(url, timeout=10).headers.get("x-amz-bucket-region")

    def _client(self, region: str, in_parts: bool) -> Any:
        from pyarrow import fs

        if (region, in_parts) not in self._clients:
            self._clients[region, in_parts] = fs.S3FileSystem(
                endpoint_override=self._endpoint,
                region=region,
                retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
                connect_timeout=10,
                request_timeout=60,
                # If a delayed upload in parts failed to start, closing it would store what it had.
                allow_delayed_open=not in_parts,
            )
        return self._clients[region, in_parts]


def _profile() -> dict[str, str]:
    """The AWS profile's settings. Arrow would ask a metadata address if it chose the region."""
    name = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE") or "default"
    path = os.path.expanduser(os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config")
    config = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    try:
        config.read(path, "utf-8-sig")
    except (configparser.Error, UnicodeError):  # The message would quote a line, perhaps a key.
        raise InputError(f"{path} is not a valid AWS config file. Repair or remove it.") from None
    sections = [each for each in (f"profile {name}", name) if config.has_section(each)]
    return dict(config[sections[0]]) if sections else {}


def _key(url: str) -> str:
    return url.removeprefix("s3://").rstrip("/")
