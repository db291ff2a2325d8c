"""Google Cloud Storage, through `google-cloud-storage`.

pyarrow's client starts a download while it holds the GIL, which stops every thread and Ctrl-C.
Both that client and gcsfs misread an object that has `Content-Encoding: gzip`.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import google.auth
from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError, RefreshError
from google.auth.transport.requests import AuthorizedSession
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from isotok.errors import InputError, as_one_line
from isotok.storage.files import File
from isotok.storage.stores.refusals import Unavailable, denied
from isotok.storage.stores.store import Bucket, ReadAt

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_TIMEOUT = (10, 60)  # Seconds to connect, and to wait for more of a reply.
_ONE_TRY = {"timeout": _TIMEOUT, "retry": None}
_PAYER = "GOOGLE_CLOUD_QUOTA_PROJECT"
_CONNECTIONS = 64
_PART = 16 << 20
_RESEND_PART = DEFAULT_RETRY.with_timeout(30).with_delay(initial=0.25)
_NO_CREDENTIALS = (
    "It is not public, and this machine has no Google credentials. Set "
    "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`"
)


class Gcs(Bucket):
    def __init__(self, bucket: str) -> None:
        credentials = _credentials()
        self.is_anonymous = isinstance(credentials, AnonymousCredentials)
        # The default session answers a 401 by refreshing, which anonymous credentials cannot do.
        session = AuthorizedSession(credentials, max_refresh_attempts=0)  # type: ignore[no-untyped-call]
        session.mount("https://", HTTPAdapter(pool_maxsize=_CONNECTIONS))
        # The library reads STORAGE_EMULATOR_HOST itself.
        endpoint = os.environ.get("CLOUD_STORAGE_EMULATOR_ENDPOINT", "").rstrip("/")
        try:
            client = Client(None, credentials, session, client_options={"api_endpoint": endpoint})
            self._bucket = client.bucket(bucket, user_project=os.environ.get(_PAYER) or None)
        except (ValueError, IndexError) as error:
            raise InputError(f"gs://{bucket} cannot be used: {as_one_line(error)}") from None
        # This cache asks about the bucket in a background thread, only to label traces. A role
        # that may only use objects would get a denied request in its audit log from each process.
        client._bucket_metadata_cache = None

    def stat(self, url: str) -> File | None:
        if _name(url):
            try:
                file = self.open(url)[0]
                # Some tools mark a folder with an empty object of the same name.
                if file.size or not self._blobs_in(url, limit=1):
                    return file
            except FileNotFoundError:
                if not self._blobs_in(url, limit=1):
                    return None
            except PermissionError:
                # Credentials for `team/*` may list that folder, but not ask for an object `team`.
                if not self._blobs_in(url, limit=1):
                    raise
        return File(url, 0, "", is_folder=True)

    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        root = f"gs://{self._bucket.name}"
        return [_describe(f"{root}/{blob.name}", blob) for blob in self._blobs_in(folder)]

    def open(self, url: str) -> tuple[File, ReadAt]:
        with self._translated_errors(url):
            found = _name(url) and self._bucket.get_blob(_name(url), **_ONE_TRY)
        if not found:
            raise FileNotFoundError(url)

        def read_at(start: int, size: int) -> bytes:
            # A download overwrites its blob's generation, so each download gets a new blob.
            blob = self._bucket.blob(found.name, generation=found.generation)
            with self._translated_errors(url):
                data: bytes = blob.download_as_bytes(
                    start=start,
                    end=start + size - 1,
                    raw_download=True,  # The stored bytes, even with `Content-Encoding: gzip`.
                    single_shot_download=True,
                    checksum=None,  # The service has no checksum for a range.
                    **_ONE_TRY,
                )
            return data

        return _describe(url, found), read_at

    def write(self, url: str, content: BinaryIO, size: int) -> None:
        """The service checks the CRC32C before it replaces the object.

        The library makes an upload of over 8 MiB resumable, and sends a failed part again.
        """
        blob = self._bucket.blob(_name(url), chunk_size=_PART)
        retry = _RESEND_PART if size > _PART else None
        with self._translated_errors(url):
            blob.upload_from_file(
                content, size=size, checksum="crc32c", timeout=_TIMEOUT, retry=retry
            )

    def copy(self, source: str, destination: str) -> None:
        original, copy = self._bucket.blob(_name(source)), self._bucket.blob(_name(destination))
        token = None
        with self._translated_errors(source):
            while token := copy.rewrite(original, token, **_ONE_TRY)[0]:
                pass  # A long copy takes several requests.

    def delete(self, url: str) -> None:
        for name in [_name(url), *(blob.name for blob in self._blobs_in(url))]:
            with suppress(FileNotFoundError), self._translated_errors(url):
                self._bucket.delete_blob(name, **_ONE_TRY)

    def _blobs_in(self, folder: str, limit: int | None = None) -> list[Any]:
        """The objects under a folder, at any depth. A missing bucket has none."""
        prefix = _name(folder) and f"{_name(folder)}/"
        listing = self._bucket.list_blobs(prefix=prefix, max_results=limit, **_ONE_TRY)
        try:
            with self._translated_errors(folder):
                return list(listing)
        except FileNotFoundError:
            if listing.page_number:
                raise
            return []

    @contextmanager
    def _translated_errors(self, url: str) -> Iterator[None]:
        """Turn the library's exceptions into those that `Store` promises."""
        try:
            yield
        except (GoogleAPIError, GoogleAuthError, DataCorruption, HTTPError, OSError) as error:
            # The request's URL is left out. The id in that of an upload lets anyone write to it.
            reason = re.sub(r" [A-Z]+ https?://\S+:|upload_id=[\w-]+", "", as_one_line(error))[:500]
            status = error.code if isinstance(error, GoogleAPICallError) else None
            if status == 404:
                raise FileNotFoundError(url) from None
            if status in (401, 403):
                if self.is_anonymous:
                    raise denied(reason, _NO_CREDENTIALS) from None
                raise denied(reason) from None
            if isinstance(error, RefreshError) and not (error.retryable or error.__cause__):
                raise denied(reason) from None
            if status == 400 and "requester pays" in reason.lower():
                raise InputError(
                    f"{url} is in a Requester Pays bucket. To accept the charges, set {_PAYER} on "
                    "every machine to the project that pays."
                ) from None
            # An upload that was damaged on its way also gets a 400, and is worth another try.
            if status == 400 and "CRC32C" not in str(error):
                raise InputError(f"Cloud Storage refused {url}: {reason}") from None
            reply = getattr(error, "response", None)
            raise Unavailable(reason, getattr(reply, "headers", None)) from None


def _credentials() -> Any:
    """Google's application default credentials, or anonymous ones if this machine has none."""
    try:
        return google.auth.default([_SCOPE])[0]
    except DefaultCredentialsError as error:
        if os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            reason = f"GOOGLE_APPLICATION_CREDENTIALS cannot be used: {as_one_line(error)}"
            raise PermissionError(reason) from None
        return AnonymousCredentials()  # type: ignore[no-untyped-call]


def _name(url: str) -> str:
    """The object's name within its bucket."""
    return url.removeprefix("gs://").rstrip("/").partition("/")[2]


def _describe(url: str, blob: Any) -> File:
    return File(url, blob.size, str(blob.generation))
