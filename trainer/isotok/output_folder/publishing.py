"""Decides what a new result replaces in the output folder, and publishes it whole or not at all."""

import os
import posixpath
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from isotok import storage
from isotok.errors import ConfigError, InputError, IsotokError
from isotok.output_folder.locking import Confirm, exclusive, hidden_name
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, listed_files, sha256
from isotok.output_folder.transaction import Transaction, unfinished
from isotok.tokenizer_file import HubName, load_check
from isotok.tokenizer_file.names import TOKENIZER

_MAX_MANIFEST_BYTES = 64 << 20


def check_output(names: Collection[str], output: str) -> None:
    """Raise ConfigError unless files with these names could be written to `output`.

    The check also rolls back what a killed run left unfinished. It leaves no file of its own.
    """
    try:
        if names and (found := storage.stat(output)):
            _require_folder(found)
            with _taken_over(output):
                _earlier_files(names, output)
        elif storage.is_remote(output):
            storage.write_bytes(probe := storage.join(output, hidden_name()), b"")
            storage.delete(probe)
        else:
            tempfile.TemporaryFile(dir=_nearest_folder(output)).close()
    except OSError as error:
        raise ConfigError(
            f"Cannot write to {output}: {error.strerror or error}. Choose another output."
        ) from None


def check_counts_file(path: str, is_counts_file: Callable[[str], bool]) -> None:
    """Raise ConfigError unless `path` is writable, and is free or holds another counts file."""
    check_output([], os.path.dirname(path))
    if (found := storage.stat(path)) and found.is_folder:
        raise ConfigError(f"{path} is a folder. Name the file to write.")
    if found and not is_counts_file(path):
        raise ConfigError(
            f"{path} exists and is not a counts file, so it will not be replaced. Move it away, "
            "or choose another name."
        )


def check_spares_base(base: object, output: str) -> None:
    """Raise ConfigError if `output` is the folder of the tokenizer that the run starts from."""
    if not isinstance(base, str | os.PathLike) or isinstance(base, HubName):
        return
    path = os.fspath(base)
    if (found := storage.stat(path)) is None:
        return
    names = (path, storage.resolved(path))  # A file may be a link into another folder.
    if storage.resolved(output) in (
        storage.resolved(n if found.is_folder else os.path.dirname(n)) for n in names
    ):
        raise ConfigError(
            f"{output} holds the base tokenizer, which would be lost. Choose another output."
        )


def size_folders(output: str) -> list[str]:
    """The names of the folders that runs of several sizes have left in `output`."""
    files = storage.list_files(output, lambda folder: os.path.basename(folder).isdigit())
    names = {os.path.basename(os.path.dirname(file.path)) for file in files}
    ours = (n for n in names if n.isdecimal() and _listed_in(storage.join(output, n)) is not None)
    return sorted(ours, key=int)


def publish(files: Mapping[str, bytes], output: str) -> None:
    """Replace the earlier result in `output` with `files`. Other files there are left alone."""
    _require_loadable(files)
    output = output or "."
    try:
        _require_folder(storage.stat(output))
        with _taken_over(output) as confirm:
            outdated = _outdated(files, output)
            transaction = Transaction(output, storage.join(output, hidden_name()), confirm)
            try:
                transaction.run(files, outdated)
            finally:
                with suppress(OSError):  # The next run will finish the transaction.
                    transaction.finish()
    except OSError as error:
        raise IsotokError(
            f"Cannot write to {output}: {error.strerror or error}. Any earlier result there is "
            "kept. Make room or choose another output."
        ) from None


@contextmanager
def _taken_over(output: str) -> Iterator[Confirm]:
    """Lock the folder, and finish any transaction in it, which can only be a dead run's."""
    with exclusive(output) as confirm:
        for staging in unfinished(output):
            Transaction(output, staging, confirm).finish()
        yield confirm


def _outdated(files: Mapping[str, bytes], output: str) -> list[str]:
    """The earlier files to delete, as the new result lacks them. An edited file is kept."""
    earlier = _earlier_files(files, output)
    names = [
        name
        for name in earlier.keys() - files.keys()
        if _hash_of(storage.join(output, name)) == earlier[name]
    ]
    # `save` and `prune` write no run.json. The old run.json would seem to describe their tokenizer.
    is_other = TOKENIZER in earlier and earlier[TOKENIZER] != sha256(files.get(TOKENIZER, b""))
    if is_other and RUN_RECORD not in files and _hash_of(storage.join(output, RUN_RECORD)):
        names.append(RUN_RECORD)
    return names


def _require_folder(found: storage.File | None) -> None:
    if found and not found.is_folder:
        raise ConfigError(f"{found.path} is a file, and the output needs a folder. Choose another.")


def _earlier_files(names: Collection[str], output: str) -> dict[str, str]:
    """The hash of each file that earlier runs wrote in the folders that `names` go to.

    Raises ConfigError if one of `names` would replace a file that isotok did not write.
    """
    earlier: dict[str, str] = {}
    for folder in {posixpath.dirname(name) for name in names}:
        place = storage.join(output, folder) if folder else output
        _require_folder(storage.stat(place))
        listed = _listed_in(place)
        if listed is not None:
            earlier |= {posixpath.join(folder, name): digest for name, digest in listed.items()}
            manifest = storage.read_bytes(storage.join(place, MANIFEST))
            earlier[posixpath.join(folder, MANIFEST)] = sha256(manifest)
    for name in names:
        path = storage.join(output, name)
        found = storage.stat(path)
        is_ours = name in earlier
        if found and posixpath.basename(name) == RUN_RECORD:
            # No manifest lists run.json. It is ours if it lies beside a manifest or size folders.
            is_ours = name.removesuffix(RUN_RECORD) + MANIFEST in earlier
            is_ours = is_ours or (name == RUN_RECORD and bool(size_folders(output)))
        if found and (found.is_folder or not is_ours):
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


def _hash_of(path: str) -> str | None:
    found = storage.stat(path)
    return sha256(storage.read_bytes(path)) if found and not found.is_folder else None


def _nearest_folder(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(os.path.abspath(path))
    return path


def _require_loadable(files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        # A pipeline that only `tokenizers` 1.x refuses is allowed, with a warning before counting.
        must_load = posixpath.basename(name) == TOKENIZER and not load_check.is_strict()
        if must_load and (refusal := load_check.refusal(content)):
            raise InputError(
                f"The new tokenizer was not written: {refusal}. Repair the file that it came from."
            )
