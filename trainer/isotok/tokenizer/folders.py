"""Between a tokenizer somewhere and the files of an output folder."""

import os
from collections.abc import Mapping
from typing import Any

from isotok import storage
from isotok.errors import InputError
from isotok.output_folder import manifest
from isotok.tokenizer_file import read_tokenizer
from isotok.tokenizer_file.names import CHAT_TEMPLATE, LOADER_CONFIG, TOKENIZER
from isotok.tokenizer_file.roles import PLAIN_CLASS
from isotok.tokenizer_file.writing import to_json, tokenizer_json

_KEPT_SETTINGS = (
    "clean_up_tokenization_spaces",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "truncation_side",
)


def read(path: str | os.PathLike[str]) -> dict[str, bytes]:
    """An intact output folder as it is; anything else as we would write it."""
    files, faults = read_listed(os.fspath(path))
    if TOKENIZER in files and not faults:
        return files
    existing = read_tokenizer(path)
    try:
        return files_of(existing.document, existing.roles, existing.config, existing.chat_template)
    except ValueError:  # Python reads these numbers, but JSON has no way to write them.
        raise InputError(f"{existing.origin} holds NaN or infinity. Save it again.") from None


def read_listed(path: str) -> tuple[dict[str, bytes], list[str]]:
    """A manifest of ours with the files it lists, and what is wrong with them. Or neither."""
    folder = os.path.dirname(path) if os.path.basename(path) == TOKENIZER else path
    content = _read_if_there(folder, manifest.MANIFEST)
    hashes = manifest.listed_files(content or b"")
    if content is None or hashes is None:
        # Another program's manifest.json is no fault. What is left of ours is.
        damaged = content is not None and (manifest.FORMAT.encode() in content or len(content) < 32)
        return {}, [f"{manifest.MANIFEST} is damaged, or from a newer isotok"] * damaged
    files, faults = {manifest.MANIFEST: content}, []
    for name, digest in hashes.items():
        if (content := _read_if_there(folder, name)) is None:
            faults.append(f"{name} is missing")
        elif manifest.sha256(content) != digest:
            faults.append(f"{name} has changed since it was written")
        else:
            files[name] = content
    return files, faults


def files_of(
    document: Mapping[str, Any],
    roles: Mapping[str, str],
    settings: Mapping[str, Any],
    chat_template: str | None = None,
) -> dict[str, bytes]:
    config = {
        "tokenizer_class": PLAIN_CLASS,
        **{f"{role}_token": token for role, token in sorted(roles.items())},
        "clean_up_tokenization_spaces": False,
        **{key: settings[key] for key in _KEPT_SETTINGS if key in settings},
    }
    files = {TOKENIZER: tokenizer_json(document), LOADER_CONFIG: to_json(config)}
    if chat_template:
        files[CHAT_TEMPLATE] = chat_template.encode()
    return manifest.with_manifest(files, {}, None)


def _read_if_there(folder: str, name: str) -> bytes | None:
    found = storage.stat(storage.join(folder, name))
    return storage.read_bytes(found.path) if found and not found.is_folder else None
