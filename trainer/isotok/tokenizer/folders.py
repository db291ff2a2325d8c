"""Reads any tokenizer as the files of an output folder, which is what a `Tokenizer` holds."""

import os
from dataclasses import replace

from isotok import storage
from isotok.errors import InputError
from isotok.formats.loading import read_tokenizer
from isotok.output_folder import manifest, transaction
from isotok.progress import warn
from isotok.tokenizer_file import tokenizer_config
from isotok.tokenizer_file.names import TOKENIZER

Location = str | os.PathLike[str]

_TRIES = 10  # Another run may publish between the reading of two files.


def read(path: Location) -> dict[str, bytes]:
    """The files of a tokenizer. An intact output folder is read as is; others are converted."""
    path, intact = _check(path)
    if intact:
        return intact
    existing = read_tokenizer(path)
    # A class that the folder names decides which roles there are.
    roles = {} if "tokenizer_class" in existing.config else existing.roles
    config = tokenizer_config.new_config(roles, existing.config)
    return manifest.with_manifest(replace(existing, config=config).to_files(), {}, None)


def _check(path: Location) -> tuple[Location, dict[str, bytes] | None]:
    """Where the tokenizer is, and its files if they match their manifest. Warns if they do not."""
    folder = folder_of(os.fspath(path))
    before = None
    for _ in range(_TRIES):
        aside = None
        files, faults = read_listed(folder)
        if (faults or not files) and (aside := transaction.set_aside(folder)):
            files, faults = read_listed(aside)
        is_intact = TOKENIZER in files and not faults
        if is_intact or (aside, files, faults) == before:
            break
        before = aside, files, faults
    if aside:
        warn(
            f"A run has begun to replace {folder} and has not finished, so the earlier result is "
            "loaded. If that run was killed, run it again."
        )
    if faults:
        warn(
            f"{folder} does not match its manifest: {'; '.join(faults)}. It is loaded as it is. "
            "If the change was meant, load it and save it to a new folder."
        )
    return aside or path, files if is_intact else None


def folder_of(path: str) -> str:
    return (os.path.dirname(path) or ".") if os.path.basename(path) == TOKENIZER else path


def read_listed(path: str) -> tuple[dict[str, bytes], list[str]]:
    """The manifest with the intact files that it lists, and a message for each other file.

    Both are empty if the folder has no manifest.
    """
    folder = folder_of(path)
    content = _read_if_there(folder, manifest.MANIFEST)
    hashes = manifest.listed_files(content or b"")
    if content is None or hashes is None:
        # Another program's manifest.json is no fault, but a truncated one of ours is.
        damaged = content is not None and (manifest.FORMAT.encode() in content or len(content) < 32)
        return {}, [f"{manifest.MANIFEST} is damaged, or from a newer isotok"] if damaged else []
    files, faults = {manifest.MANIFEST: content}, []
    for name, digest in hashes.items():
        if (content := _read_if_there(folder, name)) is None:
            faults.append(f"{name} is missing")
        elif manifest.sha256(content) != digest:
            faults.append(f"{name} has changed since it was written")
        else:
            files[name] = content
    return files, faults


def _read_if_there(folder: str, name: str) -> bytes | None:
    found = storage.stat(storage.join(folder, name))
    try:
        return storage.read_bytes(found.path) if found and not found.is_folder else None
    except (FileNotFoundError, InputError):  # It went or changed while it was being read.
        return None
