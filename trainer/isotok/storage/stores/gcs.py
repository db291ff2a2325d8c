"""Google Cloud Storage, through its JSON API.

pyarrow's client starts a download while it holds the GIL, which stops every thread and Ctrl-C. It
also cannot ask for the stored bytes of an object that has `Content-Encoding: gzip`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO
from urllib.parse import quote

from isotok.errors import InputError, as_one_line
from isotok.storage.files import File
from isotok.storage.stores.store import DENIED, Bucket, ReadAt

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_TIMEOUT = (10, 60)  # Seconds to connect, and to wait for more of a reply.
_CONNECTIONS = 64
_NO_CREDENTIALS = (
    "It is not public, and this machine has no Google credentials. Set "
    "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`"
)


class Gcs(Bucket):
    def __init__(self) -> None:
        import google.auth
        from google.auth.credentials import AnonymousCredentials
        from google.auth.exceptions import DefaultCredentialsError
        from google.auth.transport.requests import AuthorizedSession
        from requests.adapters import HTTPAdapter

        setting = os.environ.get
        emulator = setting("CLOUD_STORAGE_EMULATOR_ENDPOINT") or setting("STORAGE_EMULATOR_HOST")
        self._endpoint = (emulator or "https://storage.googleapis.com").rstrip("/")
        self._denied = DENIED
        try:
            credentials: Any = google.auth.default([_SCOPE])[0]
        except DefaultCredentialsError as error:
            if setting("GOOGLE_APPLICATION_CREDENTIALS"):
                reason = f"GOOGLE_APPLICATION_CREDENTIALS cannot be used: {as_one_line(error)}"
                raise PermissionError(reason) from None
            credentials = AnonymousCredentials()  # type: ignore[no-untyped-call]
            self._denied = _NO_CREDENTIALS
        # By itself, the session would repeat an upload whose stream it has already used up.
        self._session: Any = AuthorizedSession(  # type: ignore[no-untyped-call]
            credentials, max_refresh_attempts=0
        )
        self._session.mount(self._endpoint, HTTPAdapter(pool_maxsize=_CONNECTIONS))

    def stat(self, url: str) -> File | None:
        """It never asks about the bucket itself, which a role that reads objects may not do."""
        if _split(url)[1]:
            with suppress(FileNotFoundError):
                file = self.open(url)[0]
                # Some tools mark a folder with an empty object of the same name.
                if file.size or not any(self._objects(url, page_size=1)):
                    return file
            if not any(self._objects(url, page_size=1)):
                return None
        return File(url, 0, "", is_folder=True)

    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        root = f"gs://{_split(folder)[0]}"
        return [_file(f"{root}/{item['name']}", item) for item in self._objects(folder)]

    def open(self, url: str) -> tuple[File, ReadAt]:
        if not _split(url)[1]:
            raise FileNotFoundError(url)
        file = _file(url, self._request("GET", _object(url)).json())

        def read_at(start: int, size: int) -> bytes:
            from urllib3.exceptions import HTTPError

            # A client that accepts gzip gets the bytes as they are stored, and may ask for ranges.
            headers = {"Range": f"bytes={start}-{start + size - 1}", "Accept-Encoding": "gzip"}
            query = {"alt": "media", "generation": file.version}
            with self._request("GET", _object(url), query, headers=headers, stream=True) as reply:
                try:
                    return bytes(reply.raw.read(size + 1, decode_content=False))
                except HTTPError as error:
                    raise OSError(as_one_line(error)) from error

        return file, read_at

    def write(self, url: str, content: BinaryIO, size: int) -> None:
        bucket, name = _split(url)
        self._request(
            "POST",
            f"upload/storage/v1/b/{bucket}/o",
            {"uploadType": "media", "name": name},
            headers={"Content-Type": "application/octet-stream"},
            data=content if size else b"",
        )

    def copy(self, source: str, destination: str) -> None:
        target = _object(destination).removeprefix("storage/v1/")
        query: dict[str, str] = {}
        while True:  # A long copy takes several requests.
            reply = self._request("POST", f"{_object(source)}/rewriteTo/{target}", query).json()
            if reply["done"]:
                return
            query = {"rewriteToken": reply["rewriteToken"]}

    def delete(self, url: str) -> None:
        with suppress(FileNotFoundError):
            self._request("DELETE", _object(url))
        for item in list(self._objects(url)):
            with suppress(FileNotFoundError):
                self._request("DELETE", _object(url, item["name"]))

    def _objects(self, folder: str, page_size: int = 1000) -> Iterator[dict[str, Any]]:
        bucket, name = _split(folder)
        query = {"prefix": name and f"{name}/", "maxResults": str(page_size)}
        while True:
            try:
                page = self._request("GET", f"storage/v1/b/{bucket}/o", query).json()
            except FileNotFoundError:
                if "pageToken" in query:
                    raise
                return
            yield from page.get("items", ())
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def _request(self, verb: str, path: str, query: object = None, **options: Any) -> Any:
        from google.auth.exceptions import GoogleAuthError, RefreshError

        url = f"{self._endpoint}/{path}"
        try:
            reply = self._session.request(verb, url, params=query, timeout=_TIMEOUT, **options)
        except GoogleAuthError as error:
            if isinstance(error, RefreshError) and not (error.retryable or error.__cause__):
                raise PermissionError(f"{DENIED} ({as_one_line(error)})") from error
            raise OSError(as_one_line(error)) from error
        if reply.status_code == 404:
            raise FileNotFoundError(url)
        if reply.status_code in (401, 403):
            raise PermissionError(self._denied)
        if reply.status_code == 400:  # As for a bucket whose requester pays.
            raise InputError(f"Cloud Storage refused {url}: {' '.join(reply.text[:500].split())}")
        reply.raise_for_status()
        return reply


def _split(url: str) -> tuple[str, str]:
    bucket, _, name = url.removeprefix("gs://").rstrip("/").partition("/")
    return bucket, name


def _object(url: str, name: str | None = None) -> str:
    """The API's path for the URL's object, or for another in the same bucket."""
    bucket, own_name = _split(url)
    return f"storage/v1/b/{bucket}/o/{quote(name or own_name, safe='')}"


def _file(url: str, metadata: dict[str, Any]) -> File:
    return File(url, int(metadata["size"]), str(metadata["generation"]))
