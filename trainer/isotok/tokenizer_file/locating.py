"""Finds a tokenizer's files: on disk, in a bucket, on the Hugging Face hub or inside an object."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from isotok import storage
from isotok.errors import InputError, first_line
from isotok.storage.small_files import read_text
from isotok.tokenizer_file import other_formats
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG
from isotok.tokenizer_file.parsing import parse_json

MAX_BYTES = 512 << 20

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(?:/\w[\w.-]{0,95})?", re.ASCII)


class FoundFiles(NamedTuple):
    """As they were written, before any check or upgrade."""

    origin: str
    document: dict[str, Any]
    config: dict[str, Any]
    chat_template: str | None


class HubName(str):
    """A name that is no path beside its config, so it means the hub from any working folder."""


def is_hub_name(name: str, folder: str = ".") -> bool:
    """Whether a name has the form of a model's on the hub, and is no path in `folder`."""
    if not _HUB_NAME.fullmatch(name) or name.lower().endswith((".json", ".model", ".txt")):
        return False
    return not os.path.exists(os.path.join(folder, name.split("/")[0]))


def find_files(source: object) -> FoundFiles:
    if not isinstance(source, str | os.PathLike):
        return _of_object(source)
    path = os.fspath(source)
    if isinstance(source, HubName) or (isinstance(source, str) and is_hub_name(source)):
        missing = f"{path} is not a file or folder, nor a tokenizer on the Hugging Face hub."
        return _in_folder(path, lambda name: _download(path, name), f"{missing} Check the name.")
    found = storage.stat(path)
    if found is None:
        raise InputError(f"{path} does not exist. Name a {TOKENIZER}, its folder, or a hub model.")
    if not found.is_folder and os.path.basename(path) != TOKENIZER:
        return FoundFiles(path, *other_formats.read(path, {}, MAX_BYTES), None)
    folder = path if found.is_folder else os.path.dirname(path)

    def locate(name: str) -> str | None:
        return file.path if (file := storage.stat(storage.join(folder, name))) else None

    origin = storage.join(folder, TOKENIZER)
    remedy = "If the folder holds several sizes, name one of them; if another format, its file."
    return _in_folder(origin, locate, f"{origin} does not exist. {remedy}")


def _in_folder(origin: str, locate: Callable[[str], str | None], missing: str) -> FoundFiles:
    main = next(filter(None, map(locate, (TOKENIZER, *other_formats.USUAL_NAMES))), None)
    if main is None:
        raise InputError(missing)
    config: dict[str, Any] = {}
    for name in ("special_tokens_map.json", TOKENIZER_CONFIG):
        config |= _read_json(path) if (path := locate(name)) else {}
    template = locate(CHAT_TEMPLATE)
    document, config = other_formats.read(main, config, MAX_BYTES)
    return FoundFiles(origin, document, config, template and read_text(template, MAX_BYTES))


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
    """A hub that cannot be reached says nothing about a file, but the cache may remember."""
    from huggingface_hub import _CACHED_NO_EXIST, errors, try_to_load_from_cache

    if not isinstance(error, errors.LocalEntryNotFoundError):
        return isinstance(error, errors.EntryNotFoundError)
    # A mirror's 404 may lack the hub's own headers, and the client takes that for an outage.
    cause = error.__cause__
    if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
        return True
    return try_to_load_from_cache(repository, name) is _CACHED_NO_EXIST


def _of_object(source: Any) -> FoundFiles:
    origin = f"the {type(source).__name__} object"
    backend = getattr(source, "backend_tokenizer", source)
    document = source if isinstance(source, Mapping) else getattr(source, "document", None)
    if isinstance(document, Mapping):
        text = json.dumps(dict(document))
    elif hasattr(backend, "to_str"):
        text = backend.to_str()
    else:
        raise InputError(
            f"{origin} is not a tokenizer. Give a path, a hub name, or a tokenizer of isotok, "
            "tokenizers or transformers."
        )
    config = {f"{role}_token": token for role, token in getattr(source, "roles", {}).items()}
    config |= getattr(source, "special_tokens_map", {})
    for key in ("chat_template", "model_max_length"):
        if value := getattr(source, key, None):
            config[key] = value
    return FoundFiles(origin, parse_json(text, origin), config, None)


def _read_json(path: str) -> dict[str, Any]:
    return parse_json(read_text(path, MAX_BYTES), path)
