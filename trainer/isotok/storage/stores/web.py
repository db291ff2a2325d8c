"""Single files on a web server."""

from dataclasses import replace
from typing import Any

from isotok.errors import InputError
from isotok.storage.files import File
from isotok.storage.stores.store import ReadAt
from isotok.storage.stores.through_fsspec import Fsspec

_ASKS_OF_MIRRORS = 40  # With 4 mirrors that answer at random, one is missed 1 time in 100,000.


class Web(Fsspec):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._fs.client_kwargs = {"trust_env": True} | self._fs.client_kwargs  # For proxies.
        # A server that compressed on the way would give ranges of the compressed bytes.
        headers = {"Accept-Encoding": "identity"} | self._fs.kwargs.get("headers", {})
        self._fs.kwargs["headers"] = headers

    def open(self, url: str) -> tuple[File, ReadAt]:
        file, read_at = super().open(url)

        def read_or_advise(start: int, size: int) -> bytes:
            try:
                return read_at(start, size)
            except InputError:
                raise InputError(
                    f"The server of {url} does not serve parts of a file. Download it first."
                ) from None

        return file, read_or_advise

    def is_unchanged(self, file: File) -> bool:
        """Mirrors behind one URL may each give a file another ETag, and even another time.

        So either may match, and a file has changed only if no reply shows its old version.
        """
        for _ in range(_ASKS_OF_MIRRORS):
            if (found := self.stat(file.path)) is None or found.size != file.size:
                return False
            pairs = zip(found.version.split("|", 1), file.version.split("|", 1), strict=False)
            if found == file or any(ours and ours == theirs for ours, theirs in pairs):
                return True
        return False

    def _describe(self, url: str, entry: dict[str, Any]) -> File:
        if entry.get("mimetype") == "text/html" and not url.lower().endswith((".htm", ".html")):
            raise InputError(
                f"{url} is a web page, such as an index or a login. Give the URL of each file."
            )
        stamps = entry.get("Last-Modified", ""), entry.get("ETag", "")
        version = "|".join(stamps) if any(stamps) else ""
        return replace(super()._describe(url, entry), version=version)
