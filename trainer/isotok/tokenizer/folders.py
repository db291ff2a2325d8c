"""Reads any tokenizer as the files of an output folder, which is what a `Tokenizer` holds."""

import os
from dataclasses import replace

from isotok import storage
from isotok.errors import InputError
from isotok.output_folder import manifest
from isotok.tokenizer_file import TokenizerFile, companions
from isotok.tokenizer_file.names import TOKENIZER


def read(path: str | os.PathLike[str]) -> dict[str, bytes]:
    """An intact output folder as it is; anything else as we would write it."""
    files, faults = read_listed(os.fspath(path))
    if TOKENIZER in files and not faults:
        return files
    existing = TokenizerFile.read(path)
    settings = companions.settings_in(existing.config, "clean_up_tokenization_spaces")
    plain = replace(existing, config=companions.new_config(existing.roles, settings))
    try:
        return manifest.with_manifest(plain.to_files(), {}, None)
    except ValueError:  # Python reads these numbers, but JSON has no way to write them.
        raise InputError(f"{existing.origin} holds NaN or infinity. Save it again.") from None


def read_listed(path: str) -> tuple[dict[str, bytes], list[str]]:
    """The manifest and the intact files that it lists, then the faults. Empty with no manifest."""
    folder = os.path.dirname(path) if os.path.basename(path) == TOKENIZER else path
    content = _read_if_there(folder, manifest.MANIFEST)
    hashes = manifest.listed_files(content or b"")
    if content is None or hashes is None:
        # Another program's manifest.json is no fault, but a truncated one of ours is.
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


def _read_if_there(folder: str, name: str) -> bytes | None:
    found = storage.stat(storage.join(folder, name))
    return storage.read_bytes(found.path) if found and not found.is_folder else None
