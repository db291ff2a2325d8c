"""One client for each kind of remote store.

A client imports its libraries on first use, so that a run does not wait for those of other stores.
"""

import os
import threading

from isotok.errors import ConfigError
from isotok.storage.files import refuse_credentials
from isotok.storage.stores import hub, s3, through_fsspec, web
from isotok.storage.stores.store import Store as Store

_SETTINGS = ("AWS_", "AZURE_", "CLOUD_STORAGE_", "GCE_", "GOOGLE_", "HF_", "STORAGE_EMULATOR_")
_clients: dict[object, Store] = {}
_connecting = threading.Lock()


def connect(url: str) -> Store:
    """The client for a URL.

    Each process makes its own clients, since a pickled client would carry its secret key.
    """
    refuse_credentials(url)
    # A change of credentials or endpoint gives a new client.
    settings = frozenset(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    key = (root := root_of(url)), settings
    with _connecting:
        if key not in _clients:
            _clients[key] = _new_client(*root)
        return _clients[key]


def discard(client: Store) -> None:
    """Make `connect` replace this client, so that credentials are looked up again."""
    with _connecting:
        for key in [key for key, each in _clients.items() if each is client]:
            del _clients[key]


def root_of(url: str) -> tuple[str, str]:
    """The scheme of a URL, and its host or bucket."""
    scheme, _, rest = url.partition("://")
    if "::" in scheme:
        raise ConfigError(
            f"{url} is a chained URL, which isotok does not read. Give its last part."
        )
    return scheme, rest.partition("/")[0]


def _new_client(scheme: str, host: str) -> Store:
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
