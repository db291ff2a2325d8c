"""`isotok reproduce`: trains again from a folder's run.json, and compares the bytes."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from isotok import storage
from isotok.config import Config
from isotok.errors import ConfigError, InputError
from isotok.formats import gguf_converter
from isotok.inspection.diff.report import Diff
from isotok.inspection.edits import repeat_edit
from isotok.inspection.records import Provenance, RecordedRun, find_record
from isotok.models.tables import Table
from isotok.output_folder import manifest
from isotok.output_folder.layout import Files
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, listed_files, sha256
from isotok.progress import Progress
from isotok.tokenizer import folders
from isotok.tokenizer_file import HubName
from isotok.tokenizer_file.names import TOKENIZER, TOKENIZER_CONFIG
from isotok.tokenizer_file.writing import to_json
from isotok.training import run_training


class Reproduction(NamedTuple):
    """How one tokenizer's folder compares with what was trained now."""

    folder: str
    different_files: list[str]
    sha256: str
    """The hash of the new tokenizer.json."""
    faults: list[str]
    """How the folder departs from its own manifest."""
    difference: Diff | None
    """None if every file is the same."""


def reproduce(path: str, overrides: Iterable[str], progress: Progress) -> list[Reproduction]:
    """Train or edit again, and compare each size with what is stored at `path`.

    `overrides` are `KEY=VALUE` changes to the config. Nothing is written unless one sets `output`.
    """
    is_file = os.path.basename(path) in (RUN_RECORD, TOKENIZER)
    folder = (os.path.dirname(path) or ".") if is_file else path
    if edited := repeat_edit(folder, overrides):
        return [_compare(folder, Provenance.load(folder), edited)]
    record = find_record(folder)
    if record is None:
        fault = f"has no {RUN_RECORD}" if storage.stat(folder) else "does not exist"
        raise InputError(f"{folder} {fault}. Name a folder that `train` or `edit` wrote.")
    config = _config(record, storage.join(folder, RUN_RECORD), overrides)
    places = _tokenizer_folders(folder, record)
    _require_spared([folder, *places.values()], config)
    # Read first, so that a folder that cannot be loaded fails before hours of training.
    stored = {size: Provenance.load(place) for size, place in places.items()}
    old = [size for size in stored if stored[size].manifest.get("format_version") == 1]
    output: Files = {}
    old_hashes: dict[str, str] = {}

    def hash_as_version_1(table: Table) -> None:
        if old:
            with progress.stage("Sorting for the manifest's version 1"):
                old_hashes.update(dict.fromkeys(old, table.canonical_hash()))

    unread = [*record.written, folder]
    try:
        largest = run_training(config, progress, output.update, None, unread, hash_as_version_1)
    except InputError as error:
        advice = "If an input has moved, set its key, as in --set corpus.0.path=PATH."
        raise InputError(f"{error} {advice}") from None
    outcomes = []
    for size, place in places.items():
        prefix = f"{size}/"
        files = {n.removeprefix(prefix): output[n] for n in output if n.startswith(prefix)}
        files = files or largest | {RUN_RECORD: output[RUN_RECORD]}
        if size in old:
            files[MANIFEST] = manifest.as_version_1(files[MANIFEST], old_hashes[size])
        outcomes.append(_compare(place, stored[size], files))
    return outcomes


def _config(record: RecordedRun, path: str, overrides: Iterable[str]) -> Config:
    draft = record.draft(path)
    if record.format_version == 1 and not record.config.get("compat"):
        draft.put(("allow_private_tokens",), True, path)  # As it was before the key existed.
    if record.format_version == 1 and "on_shortfall" not in record.config:
        draft.put(("on_shortfall",), "warn", path)  # The default at that time.
    for override in overrides:
        draft.override(override)
    if isinstance(hashed := draft.data.get("forbidden_tokens"), dict) and "sha256" in hashed:
        raise ConfigError(
            f"{path} holds only a hash of forbidden_tokens. Give the list, as in "
            "--set 'forbidden_tokens=[A, B]'."
        )
    sources = draft.data.get("corpus")
    for number, source in enumerate(sources if isinstance(sources, list) else ()):
        if isinstance(source, dict) and not source.get("path"):
            raise ConfigError(
                f"{path}: source {number} was data in memory. Save it to a file, and give "
                f"--set corpus.{number}.path=FILE."
            )
    extend = draft.data.get("extend")
    base = extend.get("base") if isinstance(extend, dict) else None
    for key, value in {"like": draft.data.get("like"), "extend.base": base}.items():
        if str(value).endswith(" in memory>"):
            raise ConfigError(f"{path}: {key} was an object. Save it, and give --set {key}=DIR.")
        if value and not isinstance(value, HubName) and not storage.stat(str(value)):
            raise ConfigError(f"{value} does not exist. If it has moved, give --set {key}=DIR.")
    return draft.finish()


def _tokenizer_folders(folder: str, record: RecordedRun) -> dict[str, str]:
    """The folder of each size: `folder` itself, or the subfolders that still exist."""
    is_single = storage.stat(storage.join(folder, TOKENIZER))
    places = {size: storage.join(folder, size) for size in record.sizes}
    if not is_single and (left := {s: p for s, p in places.items() if storage.stat(p)}):
        return left
    stored = Provenance.load(folder).manifest if len(places) > 1 else {}
    return {str(stored.get("options", {}).get("vocab_size", max(places, default=""))): folder}


def _require_spared(places: list[str], config: Config) -> None:
    """Refuse an `output` that would overwrite a folder that is being checked."""
    if config.output is not None:
        written = [config.output, *(storage.join(config.output, str(n)) for n in config.vocab_size)]
        if set(map(storage.resolved, written)) & set(map(storage.resolved, places)):
            raise config.error(("output",), "That holds the result to check. Choose another.")


def _compare(folder: str, stored: Provenance, files: Files) -> Reproduction:
    """Compare a stored folder with new files. Files that the user has added are ignored."""
    intact, faults = folders.read_listed(folder)
    if stored.record and stored.record.format_version == 1:
        files = _without_newer_settings(files, intact.get(TOKENIZER_CONFIG, b"{}"))
    added = [name for name in manifest.added_exports(intact.get(MANIFEST, b"")) if name in intact]
    if later := {name: intact[name] for name in added if name not in files}:
        files = files | later | {MANIFEST: manifest.with_exports(files[MANIFEST], later)}
    names = {*files, *(listed_files(intact.get(MANIFEST, b"")) or ())} - {RUN_RECORD}
    if stored.manifest and _is_same_run(stored, Provenance.of(files)):
        names.discard(MANIFEST)
    different = sorted(name for name in names if _read(folder, name) != files.get(name))
    difference = Diff.between(stored, Provenance.of(files)) if different else None
    return Reproduction(folder, different, sha256(files[TOKENIZER]), faults, difference)


def _without_newer_settings(files: Files, stored_config: bytes) -> Files:
    """The files less the keys for llama.cpp's converter that release 0.2.0 did not write."""
    newer = set(gguf_converter.KEYS) - json.loads(stored_config).keys()
    content = files[TOKENIZER_CONFIG]
    older = to_json({key: value for key, value in json.loads(content).items() if key not in newer})
    listing = files[MANIFEST].replace(sha256(content).encode(), sha256(older).encode())
    return files | {TOKENIZER_CONFIG: older, MANIFEST: listing}


def _is_same_run(stored: Provenance, new: Provenance) -> bool:
    """Whether a manifest of release 0.2.0 or 0.1.0 says the same as the new one."""
    if not stored.record or stored.record.format_version > 1:
        return False
    options = {k: v for k, v in new.manifest["options"].items() if k != "allow_private_tokens"}
    if stored.record.config.get("on_shortfall") == "error":  # They recorded this too.
        options["on_shortfall"] = "error"
    return stored.manifest == new.manifest | {"options": options}


def _read(folder: str, name: str) -> bytes | None:
    found = storage.stat(storage.join(folder, name))
    return storage.read_bytes(found.path) if found else None
