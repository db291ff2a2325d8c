"""Amazon S3 and the stores that speak its protocol, through pyarrow.fs."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from isotok.errors import InputError, first_line
from isotok.storage.files import File
from isotok.storage.stores.store import DENIED, Bucket, ReadAt

T = TypeVar("T")

_MISSING = re.compile("NO_SUCH_(KEY|BUCKET)|RESOURCE_NOT_FOUND|status 404|not found")
_DENIED = re.compile("ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT|status 40[13]")
_MAY_BE_ELSEWHERE = re.compile("status (30[17]|400)|PermanentRedirect|AuthorizationHeaderMalformed")
_PART = 10 << 20  # Arrow uploads in parts of this size.
_PARTS_AT_ONCE = 3


class S3(Bucket):
    def __init__(self, bucket: str) -> None:
        setting = os.environ.get
        self._bucket = bucket
        self._endpoint = setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL")
        self._region = setting("AWS_REGION") or setting("AWS_DEFAULT_REGION") or "us-east-1"
        self._clients: dict[tuple[str, bool], Any] = {}

    def stat(self, url: str) -> File | None:
        folder = File(url, 0, "", is_folder=True)
        if "/" not in _key(url):
            return folder
        with suppress(FileNotFoundError):
            file = self.open(url)[0]
            # Some tools mark a folder with an empty object of the same name.
            return folder if not file.size and self._list(url, recursive=False) else file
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
            return self._call(lambda _: bytes(handle.read_at(size, start)))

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
        def remove(client: Any) -> None:
            if client.get_file_info(_key(url)).type.name == "Directory":
                client.delete_dir(_key(url))
            else:
                client.delete_file(_key(url))

        self._call(remove)

    def _list(self, folder: str, recursive: bool) -> Any:
        from pyarrow.fs import FileSelector

        selector = FileSelector(_key(folder), recursive=recursive, allow_not_found=True)
        return self._call(lambda client: client.get_file_info(selector))

    def _call(self, action: Callable[[Any], T], in_parts: bool = False) -> T:
        region = self._region
        try:
            return action(self._client(region, in_parts))
        except OSError as error:
            if _MAY_BE_ELSEWHERE.search(str(error)):
                self._region = self._own_region() or region
                if self._region != region:
                    return self._call(action, in_parts)
            if _MISSING.search(str(error)):
                raise FileNotFoundError(self._bucket) from error
            if _DENIED.search(str(error)):
                raise PermissionError(DENIED) from error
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


def _key(url: str) -> str:
    return url.removeprefix("s3://").rstrip("/")
