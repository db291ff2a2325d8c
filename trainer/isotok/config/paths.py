"""Makes the paths in a config absolute."""

import os
from collections.abc import Mapping
from typing import Any

from isotok.config.places import MAX_DEPTH, KeyPath, dotted
from isotok.config.schema import is_template
from isotok.config.section import Section
from isotok.errors import ConfigError
from isotok.storage.files import refuse_credentials
from isotok.tokenizer_file import HubName, is_hub_name

SOURCE_KEYS = {("corpus",), ("parity", "text")}
_TOKENIZER_KEYS = {("like",), ("extend", "base")}
_PATH_KEYS = {
    *SOURCE_KEYS,
    *((*key, "path") for key in SOURCE_KEYS),
    *_TOKENIZER_KEYS,
    ("output",),
    ("chat_template",),
    ("run", "work_dir"),
    ("run", "holdout_file"),
}


def anchored(value: Any, key: KeyPath, folder: str) -> Any:
    """A copy of the value at `key`, with its relative paths resolved against `folder`."""
    if len(key) > MAX_DEPTH:
        raise ConfigError(f"{dotted(key[:2])} is nested deeper than the limit of {MAX_DEPTH}.")
    names = tuple(part for part in key if isinstance(part, str))
    if names in _PATH_KEYS and (isinstance(value, str | os.PathLike) or type(value) is int):
        return _absolute(value, names, folder)
    if names in _TOKENIZER_KEYS or (names[:-1] in SOURCE_KEYS and names[-1] == "data"):
        return value
    if isinstance(value, Section):
        value = value.given()
    if isinstance(value, Mapping):
        return {name: anchored(item, (*key, name), folder) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [anchored(item, (*key, index), folder) for index, item in enumerate(value)]
    return value


def _absolute(value: Any, names: tuple[str, ...], folder: str) -> str:
    if isinstance(value, HubName):
        return value
    path = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    if not path or (names == ("chat_template",) and is_template(path)):
        return path
    if "://" in path:
        refuse_credentials(path)
        return path
    if names in _TOKENIZER_KEYS and isinstance(value, str) and is_hub_name(path, folder):
        return HubName(path)
    return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
