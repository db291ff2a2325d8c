"""Writes an export's files to the path that the user gave."""

import os
from collections.abc import Mapping

from isotok import storage
from isotok.errors import ConfigError
from isotok.output_folder import ownership
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, sha256
from isotok.output_folder.publishing import add_exports, manifest_in
from isotok.tokenizer_file.names import MAIN_FILES, TOKENIZER, TOKENIZER_CONFIG


def write(
    files: Mapping[str, bytes], output: str, force: bool, source: str, tokenizer_json: bytes
) -> list[str]:
    """Write an export of the tokenizer that was read from `source`, and return the files' paths.

    Only with `force` may a file there change. In an output folder, the files join the manifest.
    """
    placed = {_path_of(name, list(files), output): content for name, content in files.items()}
    if len(placed) < len(files):
        raise ConfigError(f"This export also writes {output}. Name a folder, or another file.")
    folder = os.path.dirname(next(iter(placed))) or "."
    try:
        changed = [p for p, content in placed.items() if not _holds(p, content)]
        ownership.require_spared(_files_read(source), changed)
        for path in changed:
            fault = "differs (--force replaces it)"
            ownership.require_replaceable(path, lambda file: force, fault)
        if manifest_in(folder):
            ownership.require_spared(_files_read(folder), changed)
            is_source = storage.resolved(folder) == storage.resolved(source)
            named = {os.path.basename(path): content for path, content in placed.items()}
            add_exports(named, folder, None if is_source else sha256(tokenizer_json))
        else:
            for path in changed:
                storage.write_bytes(path, placed[path])
    except OSError as error:
        raise ownership.unwritable(output, error) from None
    return list(placed)


def _holds(path: str, content: bytes) -> bool:
    found = storage.stat(path)
    return bool(found and not found.is_folder and ownership.has_hash(sha256(content))(found))


def _files_read(source: str) -> list[str]:
    """The files that make up the tokenizer at `source`, which is a file or a folder."""
    mains = (storage.join(source, name) for name in MAIN_FILES)
    others = (storage.join(source, n) for n in (TOKENIZER, TOKENIZER_CONFIG, MANIFEST, RUN_RECORD))
    return [next(filter(storage.stat, mains), source), *others]


def _path_of(name: str, names: list[str], output: str) -> str:
    """Where a file goes. An `output` with an extension is the main file; the rest go beside it."""
    found = storage.stat(output)
    if found.is_folder if found else not os.path.splitext(output)[1]:
        return storage.join(output, name)
    if name.startswith(names[0]):
        return output + name.removeprefix(names[0])
    return storage.join(os.path.dirname(output), name)
