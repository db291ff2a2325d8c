"""Any store that an installed fsspec package serves, such as az:// with adlfs.

fsspec is imported only where needed, to keep start-up fast.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from isotok.errors import InputError, IsotokError, first_line
from isotok.storage.files import File
from isotok.storage.stores.refusals import Unavailable, denied
from isotok.storage.stores.store import ReadAt, Store

# The keys under which fsspec packages give a file's version, best first.
_VERSIONS = ("etag", "xet_hash", "last-modified", "last_modified", "mtime", "modified", "created")


class Fsspec(Store):
    """A store that an fsspec file system serves.

    It lists folder by folder, as the `walk` of fsspec skips a folder whose listing fails.
    """

    def __init__(self, root: str) -> None:
        import fsspec

        try:
            self._fs = fsspec.url_to_fs(root, skip_instance_cache=True)[0]
        except (ImportError, ValueError, TypeError) as error:
            raise InputError(
                f"{root} cannot be read: {first_line(error)}. Use a local path, s3://, gs://, or a "
                "URL whose fsspec package is installed and set up on every machine."
            ) from None

    def stat(self, url: str) -> File | None:
        try:
            with translated_errors(url):
                self._forget(url)
                return self._describe(url, self._fs.info(self._path(url)))
        except FileNotFoundError:
            return None

    def list_files(self, folder: str, enter: Callable[[str], bool]) -> list[File]:
        files, pending = [], [folder]
        while pending:
            current = pending.pop()
            with translated_errors(current):
                self._forget(current)
                entries = self._fs.ls(self._path(current), detail=True)
            for entry in entries:
                if (path := entry["name"].strip("/")) == self._path(current).strip("/"):
                    continue
                found = self._describe(f"{current}/{path.rpartition('/')[2]}", entry)
                if not found.is_folder:
                    files.append(File(found.path, found.size, ""))
                elif enter(found.path):
                    pending.append(found.path)
        return files

    def open(self, url: str) -> tuple[File, ReadAt]:
        if (file := self.stat(url)) is None or file.is_folder:
            raise FileNotFoundError(url)
        with translated_errors(url):
            # The default cache would read far ahead.
            handle = self._fs.open(self._path(url), "rb", cache_type="none")

        def read_at(start: int, size: int) -> bytes:
            with translated_errors(url):
                handle.seek(start)
                return bytes(handle.read(size))

        return file, read_at

    def _path(self, url: str) -> str:
        return str(self._fs._strip_protocol(url))

    def _forget(self, url: str) -> None:
        """Clear the package's cache of listings, which would hide a change."""
        self._fs.invalidate_cache()

    def _describe(self, url: str, entry: dict[str, Any]) -> File:
        if entry["type"] == "directory":
            return File(url, 0, "", is_folder=True)
        if entry["size"] is None:
            raise InputError(f"The server does not give the size of {url}. Download it first.")
        given = {name.lower(): value for name, value in entry.items()}
        version = next((given[name] for name in _VERSIONS if given.get(name)), "")
        return File(url, entry["size"], str(version))


@contextmanager
def translated_errors(url: str) -> Iterator[None]:
    """Turn a package's exceptions into those that `Store` promises.

    Some packages report any failure as a missing file, so the exception's cause decides.
    """
    try:
        yield
    except IsotokError:
        raise
    except Exception as error:
        cause = error.__cause__ or error
        reply = _http_reply(cause) or _http_reply(error)
        status, headers = reply or (None, {})
        # The hub states its reason in a header. A package's own message may hold a signed URL.
        reason = headers.get("X-Error-Message") or f"HTTP {status}"
        if headers.get("X-Error-Code") == "GatedRepo":
            raise InputError(
                f"{url} is gated ({reason.rstrip('.')}). Accept its terms on its page at the hub, "
                "and set HF_TOKEN on every machine."
            ) from None
        if status in (401, 403) or isinstance(cause, PermissionError):
            raise denied(reason if status else first_line(cause) or "no reason given") from error
        if status == 404 or isinstance(cause, FileNotFoundError):
            raise FileNotFoundError(url) from error
        if not status and isinstance(cause, ValueError | NotImplementedError):
            raise InputError(f"{url} cannot be read: {first_line(cause)}.") from None
        reason = reason if status else first_line(cause) or type(cause).__name__
        raise Unavailable(reason, headers) from error


def _http_reply(error: BaseException) -> tuple[object, Mapping[str, str]] | None:
    """The status and headers of the reply that caused an error, if a reply did."""
    reply = getattr(error, "response", error)
    status = getattr(reply, "status_code", None) or getattr(reply, "status", None)
    return (status, getattr(reply, "headers", None) or {}) if status else None
