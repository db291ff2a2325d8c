"""One client for each kind of remote store.

A client imports its libraries on first use, so that a run does not wait for those of other stores.
"""

import os
import threading
from functools import cache

from isotok.storage.files import refuse_credentials
from isotok.storage.stores import hub, s3, through_fsspec, web
from isotok.storage.stores.store import Store as Store

_SETTINGS = ("AWS_", "AZURE_", "CLOUD_STORAGE_", "GCE_", "GOOGLE_", "HF_", "STORAGE_EMULATOR_")
_connecting = threading.Lock()


def connect(url: str) -> Store:
    """The client for a URL.

    Each process makes its own clients, since a pickled client would carry its secret key.
    """
    refuse_credentials(url)
    scheme, _, rest = url.partition("://")
    settings = frozenset(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    with _connecting:
        return _connect(scheme, rest.partition("/")[0], settings)


@cache
def _connect(scheme: str, host: str, settings: frozenset[tuple[str, str]]) -> Store:
    """`settings` is only a cache key: a change of credentials or endpoint gives a new client."""
    match scheme:
        case "s3":
            return s3.S3(host)
        case "gs":
            # Imported late, so that other stores do not wait for Google's libraries to load.
            from isotok.storage.stores import gcs

            return gcs.Gcs(host)
        case "hf":
            return hub.Hub(f"{scheme}://{host}")
        case "http" | "https":
            return web.Web(f"{scheme}://{host}")
    return through_fsspec.Fsspec(f"{scheme}://{host}")
