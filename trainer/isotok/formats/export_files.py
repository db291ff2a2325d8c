"""Writes an export's files to the path that the user gave."""

import os
from collections.abc import Mapping

from isotok import storage
from isotok.errors import ConfigError


def write(files: Mapping[str, bytes], output: str, replace: bool) -> list[str]:
    """Write the files and return their paths. Only with `replace` may a file there change."""
    placed = {_path_of(name, list(files), output): content for name, content in files.items()}
    if len(placed) < len(files):
        raise ConfigError(f"This export also writes {output}. Name a folder, or another file.")
    try:
        for path, content in placed.items():
            if not replace and storage.stat(path) and storage.read_bytes(path) != content:
                raise ConfigError(f"{path} already exists. Choose another path, or add --force.")
        for path, content in placed.items():
            storage.write_bytes(path, content)
    except OSError as error:
        raise ConfigError(f"Cannot write {output}: {error.strerror or error}.") from None
    return list(placed)


def _path_of(name: str, names: list[str], output: str) -> str:
    """Where a file goes. An `output` with an extension is the main file; the rest go beside it."""
    found = storage.stat(output)
    if found.is_folder if found else not os.path.splitext(output)[1]:
        return storage.join(output, name)
    if name.startswith(names[0]):
        return output + name.removeprefix(names[0])
    return storage.join(os.path.dirname(output), name)
