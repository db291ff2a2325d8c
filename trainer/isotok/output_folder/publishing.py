"""Decides what a new result replaces in the output folder, and publishes it whole or not at all."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from isotok import storage
from isotok.errors import ConfigError, InputError, IsotokError
from isotok.output_folder import manifest, ownership
from isotok.output_folder.contents import require_publishable
from isotok.output_folder.locking import Confirm, exclusive, hidden_name
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, listed_files, sha256
from isotok.output_folder.transaction import Transaction, unfinished
from isotok.tokenizer_file import HubName, load_check
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG

_RUN_RECORD_START = re.compile(rb'\{\s*"format": "%s"' % manifest.RUN_FORMAT.encode())
_MAX_MANIFEST_BYTES = 64 << 20
_USE_EDIT = "To change roles, the chat template or settings, use `isotok edit` or the config."


def check_output(names: Collection[str], output: str) -> None:
    """Raise ConfigError unless files with these names could be written to `output`.

    The check also rolls back what a killed run left unfinished. It leaves no file of its own.
    """
    try:
        if found := storage.stat(output):
            _require_folder(found)
            with _taken_over(output):
                _earlier_files(dict.fromkeys(names), output)
        else:
            ownership.require_writable_folder(output)
    except OSError as error:
        raise ownership.unwritable(output, error) from None


def check_spares_base(base: object, output: str) -> None:
    """Raise ConfigError if `output` is the folder of the tokenizer that the run starts from."""
    if not isinstance(base, str | os.PathLike) or isinstance(base, HubName):
        return
    path = os.fspath(base)
    if (found := storage.stat(path)) is None:
        return
    names = (path, storage.resolved(path))  # A file may be a link into another folder.
    folders = [name if found.is_folder else os.path.dirname(name) or "." for name in names]
    ownership.require_spared(folders, [output])


def size_folders(output: str) -> list[str]:
    """The names of the folders that runs of several sizes have left in `output`."""
    files = storage.list_files(output, lambda folder: os.path.basename(folder).isdigit())
    names = {os.path.basename(os.path.dirname(file.path)) for file in files}
    ours = (n for n in names if n.isdecimal() and manifest_in(storage.join(output, n)))
    return sorted(ours, key=int)


def publish(files: Mapping[str, bytes], output: str) -> None:
    """Replace the earlier result in `output` with `files`. Other files there are left alone."""
    _require_loadable(files)
    require_publishable(files, manifest.added_exports(files.get(MANIFEST, b"")))
    output = output or "."
    with _transaction(output) as transaction:
        transaction.run(files, _earlier_files(files, output) - files.keys())


def add_exports(files: Mapping[str, bytes], output: str, tokenizer_hash: str | None) -> None:
    """Add files to an output folder and to its manifest, so that the next result replaces them.

    `tokenizer_hash`, if given, is that of the tokenizer.json that the folder must hold.
    """
    with _transaction(output) as transaction:
        listing = manifest_in(output) or b""
        held = (listed_files(listing) or {}).get(TOKENIZER)
        if held is None or tokenizer_hash not in (None, held):
            raise ConfigError(f"{output} holds another tokenizer. Choose another output.")
        transaction.run({**files, MANIFEST: manifest.with_exports(listing, files)}, ())


def manifest_in(folder: str) -> bytes | None:
    """The folder's manifest, if it has one that this release can read."""
    found = storage.stat(storage.join(folder, MANIFEST))
    if found is None or found.is_folder or found.size > _MAX_MANIFEST_BYTES:
        return None
    content = storage.read_bytes(found.path)
    return None if listed_files(content) is None else content


@contextmanager
def _transaction(output: str) -> Iterator[Transaction]:
    try:
        _require_folder(storage.stat(output))
        with _taken_over(output) as confirm:
            transaction = Transaction(output, storage.join(output, hidden_name()), confirm)
            try:
                yield transaction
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


def _require_folder(found: storage.File | None) -> None:
    if found and not found.is_folder:
        raise ConfigError(f"{found.path} is a file, and the output needs a folder. Choose another.")


def _earlier_files(files: Mapping[str, bytes | None], output: str) -> set[str]:
    """The files that a new result replaces or deletes. A content of None is not known yet.

    Raises ConfigError unless they all pass the owner's check.
    """
    listed: dict[str, str] = {}
    for folder in {posixpath.dirname(name) for name in files}:
        place = storage.join(output, folder) if folder else output
        _require_folder(storage.stat(place))
        if content := manifest_in(place):
            hashes = (listed_files(content) or {}) | {MANIFEST: sha256(content)}
            listed |= {posixpath.join(folder, name): digest for name, digest in hashes.items()}
    names = {*files, *listed}
    # `save` and `prune` write no run.json. The old run.json would seem to describe their tokenizer.
    if TOKENIZER in listed and listed[TOKENIZER] != sha256(files.get(TOKENIZER) or b""):
        names.add(RUN_RECORD)
    return {name for name in sorted(names) if _own_file(output, name, listed.get(name))}


def _own_file(output: str, name: str, digest: str | None) -> storage.File | None:
    if digest is not None:
        fault = "has changed since isotok wrote it"
        is_setting = posixpath.basename(name) in (TOKENIZER_CONFIG, CHAT_TEMPLATE)
        advice = _USE_EDIT if is_setting else ""
        return ownership.require_own(output, name, ownership.has_hash(digest), fault, advice)
    if posixpath.basename(name) == RUN_RECORD:  # No manifest lists it.
        return ownership.require_own(output, name, _is_run_record, "is not isotok's")
    return ownership.require_own(output, name, lambda file: False, "no isotok manifest lists it")


def _is_run_record(file: storage.File) -> bool:
    return bool(_RUN_RECORD_START.match(ownership.start_of(file, 64)))


def _require_loadable(files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        # A pipeline that only `tokenizers` 1.x refuses is allowed, with a warning before counting.
        must_load = posixpath.basename(name) == TOKENIZER and not load_check.is_strict()
        if must_load and (refusal := load_check.refusal(content)):
            raise InputError(
                f"The new tokenizer was not written: {refusal}. Repair the file that it came from."
            )
