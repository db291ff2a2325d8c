"""Put files in the output folder, so that a failure leaves the earlier result whole."""

import os
import posixpath
from collections.abc import Collection, Mapping
from contextlib import suppress

from isotok import storage
from isotok.corpus import counts_file
from isotok.errors import ConfigError, IsotokError
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, listed_files, sha256
from isotok.tokenizer_file import HubName, load_check
from isotok.tokenizer_file.names import TOKENIZER

_HIDDEN = ".isotok-"
_MAX_MANIFEST_BYTES = 64 << 20


def check_output(names: Collection[str], output: str) -> None:
    """Raises ConfigError unless these files could be written there. Leaves no trace."""
    try:
        _earlier_files(names, output)
        probe = storage.join(_nearest_folder(output), _hidden_name())
        storage.write_bytes(probe, b"")
        storage.delete(probe)
    except OSError as error:
        raise ConfigError(
            f"Cannot write to {output}: {error.strerror or error}. Choose another output."
        ) from None


def check_counts_file(path: str) -> None:
    """Raises ConfigError unless `path` is writable, and is free or holds another counts file."""
    check_output([], os.path.dirname(path))
    if (found := storage.stat(path)) and found.is_folder:
        raise ConfigError(f"{path} is a folder. Name the file to write.")
    if found and not counts_file.is_at(path):
        raise ConfigError(
            f"{path} exists and is not a counts file, so it will not be replaced. Move it away, "
            "or choose another name."
        )


def check_spares_base(base: object, output: str) -> None:
    """Raises ConfigError if `output` is the folder of the tokenizer that the run starts from."""
    if not isinstance(base, str | os.PathLike) or isinstance(base, HubName):
        return
    path = os.fspath(base)
    if (found := storage.stat(path)) is None:
        return
    names = (path, _resolved(path))  # A file may be a link into another folder.
    if _resolved(output) in (
        _resolved(n if found.is_folder else os.path.dirname(n)) for n in names
    ):
        raise ConfigError(
            f"{output} holds the base tokenizer, which would be lost. Choose another output."
        )


def size_folders(output: str) -> list[str]:
    """The names of the folders that runs of several sizes have left in `output`."""
    files = storage.list_files(output, lambda folder: os.path.basename(folder).isdigit())
    folders = (os.path.dirname(file.path) for file in files if _is_manifest(file.path))
    names = {os.path.basename(folder) for folder in folders}
    ours = (n for n in names if n.isdecimal() and _listed_in(storage.join(output, n)) is not None)
    return sorted(ours, key=int)


def publish(files: Mapping[str, bytes], output: str) -> None:
    """Stage the files, load them back, then move them in, each manifest after what it lists."""
    staging = storage.join(output, _hidden_name())
    try:
        earlier = _earlier_files(files, output)
        try:
            for name, content in files.items():
                storage.write_bytes(storage.join(staging, name), content)
                _reload(storage.join(staging, name), content)
            _move_in(sorted(files, key=_is_manifest), staging, output)
        finally:
            with suppress(OSError):
                storage.delete(staging)
        for name in earlier.keys() - files.keys():
            _remove_if_unchanged(storage.join(output, name), earlier[name])
    except OSError as error:
        raise IsotokError(
            f"Cannot write to {output}: {error.strerror or error}. Any earlier result there is "
            "kept. Make room or choose another output."
        ) from None


def _resolved(path: str) -> str:
    return path.rstrip("/") if storage.is_remote(path) else os.path.realpath(path)


def _is_manifest(name: str) -> bool:
    return posixpath.basename(name) == MANIFEST


def _earlier_files(names: Collection[str], output: str) -> dict[str, str]:
    """What earlier runs left in the folders to be written, with hashes. Refuses other clashes."""
    earlier: dict[str, str] = {}
    for folder in {posixpath.dirname(name) for name in names}:
        place = storage.join(output, folder) if folder else output
        if (found := storage.stat(place)) and not found.is_folder:
            raise ConfigError(f"{place} is a file, and the output needs a folder. Choose another.")
        listed = _listed_in(place)
        if listed is not None:
            earlier |= {posixpath.join(folder, name): digest for name, digest in listed.items()}
            manifest = storage.read_bytes(storage.join(place, MANIFEST))
            earlier[posixpath.join(folder, MANIFEST)] = sha256(manifest)
    for name in names:
        path = storage.join(output, name)
        found = storage.stat(path)
        is_ours = name in earlier
        if name == RUN_RECORD:  # No manifest lists it, so one nearby has to vouch for it.
            is_ours |= _listed_in(output) is not None or bool(size_folders(output))
        if found and (found.is_folder or not (is_ours or _left_by_a_killed_run(name, output))):
            raise ConfigError(
                f"{path} exists, and no isotok manifest lists it, so it will not be replaced. "
                "Move it away, or choose another output."
            )
    return earlier


def _listed_in(folder: str) -> dict[str, str] | None:
    found = storage.stat(storage.join(folder, MANIFEST))
    if found is None or found.is_folder or found.size > _MAX_MANIFEST_BYTES:
        return None
    return listed_files(storage.read_bytes(found.path))


def _left_by_a_killed_run(name: str, output: str) -> bool:
    """A run that was killed while moving its files in still has their manifest in staging."""

    def is_staged(path: str) -> bool:
        return path.removeprefix(output).lstrip("/").startswith(_HIDDEN)

    for staged in storage.list_files(output, is_staged):
        if is_staged(staged.path) and _is_manifest(staged.path):
            if name == RUN_RECORD:
                return True
            digest = (_listed_in(os.path.dirname(staged.path)) or {}).get(posixpath.basename(name))
            if digest == sha256(storage.read_bytes(storage.join(output, name))):
                return True
    return False


def _nearest_folder(path: str) -> str:
    while not storage.is_remote(path) and not os.path.lexists(path):
        path = os.path.dirname(os.path.abspath(path))
    return path


def _hidden_name() -> str:
    return f"{_HIDDEN}{os.urandom(8).hex()}"


def _reload(path: str, content: bytes) -> None:
    if storage.read_bytes(path) != content:
        raise IsotokError(f"{path} did not read back as it was written. Check the disk.")
    # A pipeline that only `tokenizers` 1.x refuses is allowed, with a warning before counting.
    must_load = os.path.basename(path) == TOKENIZER and not load_check.is_strict()
    if must_load and (refusal := load_check.refusal(content)):
        raise IsotokError(f"The new tokenizer was not written: {refusal}.")


def _move_in(names: list[str], staging: str, output: str) -> None:
    """Keep a copy of each file that is replaced, to put back if a later move fails."""
    kept = storage.join(staging, _hidden_name())
    for name in names:
        if storage.stat(path := storage.join(output, name)):
            storage.write_bytes(storage.join(kept, name), storage.read_bytes(path))
    begun = []
    try:
        for name in names:
            begun.append(name)
            storage.move(storage.join(staging, name), storage.join(output, name))
    except BaseException:
        for name in reversed(begun):
            with suppress(OSError):
                if storage.stat(copy := storage.join(kept, name)):
                    storage.move(copy, storage.join(output, name))
                else:
                    storage.delete(storage.join(output, name))
        raise


def _remove_if_unchanged(path: str, digest: str) -> None:
    """A file that this run no longer writes goes, unless someone has edited it."""
    with suppress(OSError):
        found = storage.stat(path)
        if found and not found.is_folder and sha256(storage.read_bytes(path)) == digest:
            storage.delete(path)
