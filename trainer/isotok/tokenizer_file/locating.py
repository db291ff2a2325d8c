"""Finds a tokenizer's files in a folder or on the Hugging Face hub.

The hub's client is imported only where needed, to keep start-up fast.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from isotok import storage
from isotok.errors import InputError, first_line
from isotok.progress import warn
from isotok.storage.small_files import decode_text, read_bytes
from isotok.tokenizer_file.names import (
    CHAT_TEMPLATE,
    MAIN_FILES,
    MORE_TEMPLATES,
    OTHER_FILES,
    SPECIAL_TOKENS_MAP,
    TOKENIZER,
    TOKENIZER_CONFIG,
)
from isotok.tokenizer_file.parsing import parse_json

MAX_BYTES = 512 << 20

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(?:/\w[\w.-]{0,95})?", re.ASCII)
_NAMED_TEMPLATE = re.compile(rf"{MORE_TEMPLATES}/[^/\\]+\.jinja")


class FoundFiles(NamedTuple):
    """A tokenizer's files as they were written, before any check or upgrade."""

    origin: str
    document: dict[str, Any]
    beside: Mapping[str, bytes] = {}
    """The other tokenizer files, by name."""

    def place(self, name: str) -> str:
        """What messages call the file with this name."""
        is_path = os.path.basename(self.origin) == TOKENIZER
        return self.origin.removesuffix(TOKENIZER) + name if is_path else f"{self.origin}'s {name}"

    def text(self, name: str) -> str:
        text = decode_text(self.beside.get(name, b""), self.place(name))
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def json(self, name: str) -> dict[str, Any]:
        return parse_json(self.text(name), self.place(name)) if name in self.beside else {}

    def with_config(self, config: Mapping[str, Any]) -> "FoundFiles":
        return self._replace(beside={**self.beside, TOKENIZER_CONFIG: json.dumps(config).encode()})


class HubName(str):
    """A name that means a model on the hub, even if the working folder has such a path.

    A config marks a name so when no such path exists beside the config file.
    """


def is_hub_name(name: str, folder: str = ".") -> bool:
    """Whether a name has the form of a model's on the hub, and is no path in `folder`."""
    if not _HUB_NAME.fullmatch(name) or name.lower().endswith((".json", ".model", ".txt")):
        return False
    return not os.path.exists(os.path.join(folder, name.split("/")[0]))


def list_folder(origin: str, folder: str) -> tuple[FoundFiles, str]:
    """The other tokenizer files of a folder, and the path of its main file, which is not read."""
    places = (storage.stat(storage.join(folder, name)) for name in MAIN_FILES)
    if (main := next(filter(None, places), None)) is None:
        raise InputError(
            f"{origin} does not exist. If the folder holds several sizes, name one of them; "
            "if another format, its file."
        )
    templates = storage.list_files(storage.join(folder, MORE_TEMPLATES), lambda folder: False)
    names = [*OTHER_FILES, *(f"{MORE_TEMPLATES}/{os.path.basename(t.path)}" for t in templates)]
    beside = {
        name: read_bytes(file.path, MAX_BYTES)
        for name in filter(is_tokenizer_file, names)
        if (file := storage.stat(storage.join(folder, name))) and not file.is_folder
    }
    return FoundFiles(origin, {}, beside), main.path


def is_tokenizer_file(name: str) -> bool:
    return name in OTHER_FILES or _NAMED_TEMPLATE.fullmatch(name) is not None


def download_folder(repository: str) -> str:
    """Download a model's tokenizer files, and return their folder in the hub's cache.

    If the model's files cannot be listed, each name that a tokenizer file has is tried.
    """
    from huggingface_hub import constants, list_repo_files

    main = next(filter(None, (_download(repository, name) for name in MAIN_FILES)), None)
    if main is None:
        raise InputError(
            f"{repository} is not a file or folder, nor a tokenizer on the Hugging Face hub. "
            "Check the name."
        )
    usual = (SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG, CHAT_TEMPLATE)
    for name in usual:
        _download(repository, name)
    try:
        listed = [] if constants.HF_HUB_OFFLINE else list_repo_files(repository)
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        listed = list(OTHER_FILES)
        warn(
            f"The files of {repository} could not be listed ({first_line(error)}). If it has "
            f"{MORE_TEMPLATES}, download the model and give its path."
        )
    for name in listed:
        if is_tokenizer_file(name) and name not in (*usual, os.path.basename(main)):
            _download(repository, name)
    return os.path.dirname(main)


def _download(repository: str, name: str) -> str | None:
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(repository, name))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        if _is_absent(repository, name, error):
            return None
        reason = first_line(error)
        raise InputError(
            f"{repository} is not a file or folder, and its {name} could not be fetched from the "
            f"Hugging Face hub ({reason}). Check the name, or download it and give the path."
        ) from None


def _is_absent(repository: str, name: str, error: Exception) -> bool:
    """Whether a download failed because the file does not exist. Offline, the cache may know."""
    from huggingface_hub import _CACHED_NO_EXIST, errors, try_to_load_from_cache

    if not isinstance(error, errors.LocalEntryNotFoundError):
        return isinstance(error, errors.EntryNotFoundError)
    # A mirror's 404 may lack the hub's own headers, and the client takes that for an outage.
    cause = error.__cause__
    if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
        return True
    return try_to_load_from_cache(repository, name) is _CACHED_NO_EXIST
