"""Trains again from a folder's run.json, and compares the bytes."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from isotok import storage
from isotok.config import Config
from isotok.config.loading import Draft
from isotok.errors import ConfigError, InputError
from isotok.output_folder.layout import Files
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, listed_files, sha256
from isotok.progress import Progress
from isotok.provenance.difference import Difference
from isotok.provenance.records import Described, Record, find_record
from isotok.tokenizer import folders
from isotok.tokenizer_file.names import TOKENIZER
from isotok.training import run_training

_REPOSITORY = re.compile(
    r"^(hf://(?:datasets/|spaces/|models/)?[^/@]+/[^/@]+)(?:@(?:refs/(?:convert|pr)/)?[^/]+)?"
)


class Outcome(NamedTuple):
    """How one tokenizer's folder compares with what was trained now."""

    folder: str
    different_files: list[str]
    sha256: str
    """Of the new tokenizer.json."""
    faults: list[str]
    """How the folder departs from its own manifest."""
    difference: Difference | None
    """None if every file is the same."""


def reproduce(path: str, overrides: Iterable[str], progress: Progress) -> list[Outcome]:
    """Nothing is written, unless an override gives an `output`."""
    is_file = os.path.basename(path) in (RUN_RECORD, TOKENIZER)
    folder = (os.path.dirname(path) or ".") if is_file else path
    record = find_record(folder)
    if record is None:
        raise InputError(
            f"{folder} has no {RUN_RECORD}, which only `isotok train` writes. Name its output."
        )
    config = _config(record, storage.join(folder, RUN_RECORD), overrides)
    places = _tokenizer_folders(folder, record)
    _require_spared([folder, *places.values()], config)
    # Read first, so that a folder that cannot be loaded fails before hours of training.
    stored = {size: Described.load(place, progress) for size, place in places.items()}
    output: Files = {}
    try:
        largest = run_training(config, progress, output.update)
    except InputError as error:
        advice = "If an input has moved, set its key, as in --set corpus.0.path=PATH."
        raise InputError(f"{error} {advice}") from None
    outcomes = []
    for size, place in places.items():
        prefix = f"{size}/"
        files = {n.removeprefix(prefix): output[n] for n in output if n.startswith(prefix)}
        files = files or largest | {RUN_RECORD: output[RUN_RECORD]}
        outcomes.append(_compare(place, stored[size], files))
    return outcomes


def _config(record: Record, path: str, overrides: Iterable[str]) -> Config:
    """`run` is left out: its cluster may be gone, and its checkpoints would hide the corpus."""
    draft = Draft()
    for key, value in record.config.items():
        if key not in ("run", "output"):
            draft.put((key,), value, path)
    for number, read in enumerate(record.inputs):
        if read.revision and (url := record.options_of(number).get("path")):
            pinned = _REPOSITORY.sub(r"\1@", str(url), count=1).replace("@", f"@{read.revision}", 1)
            draft.put(("corpus", number, "path"), pinned, path)
            draft.put(("corpus", number, "name"), read.source, path)
    for override in overrides:
        draft.override(override)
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
    return draft.finish()


def _tokenizer_folders(folder: str, record: Record) -> dict[str, str]:
    """By size: the folder itself, or those of its sizes that are still there."""
    is_single = storage.stat(storage.join(folder, TOKENIZER))
    places = {size: storage.join(folder, size) for size in record.sizes}
    if not is_single and (left := {s: p for s, p in places.items() if storage.stat(p)}):
        return left
    manifest = Described.load(folder, Progress()).manifest if len(places) > 1 else {}
    return {str(manifest.get("options", {}).get("vocab_size", max(places, default=""))): folder}


def _require_spared(places: list[str], config: Config) -> None:
    if config.output is not None:
        written = [config.output, *(storage.join(config.output, str(n)) for n in config.vocab_size)]
        if set(map(os.path.realpath, written)) & set(map(os.path.realpath, places)):
            raise config.error(("output",), "That holds the result to check. Choose another.")


def _compare(folder: str, stored: Described, files: Files) -> Outcome:
    """Companions that the user has added are no part of the result."""
    intact, faults = folders.read_listed(folder)
    names = {*files, *(listed_files(intact.get(MANIFEST, b"")) or ())} - {RUN_RECORD}
    different = sorted(name for name in names if _read(folder, name) != files.get(name))
    difference = Difference.between(stored, Described.of(files)) if different else None
    return Outcome(folder, different, sha256(files[TOKENIZER]), faults, difference)


def _read(folder: str, name: str) -> bytes | None:
    found = storage.stat(storage.join(folder, name))
    return storage.read_bytes(found.path) if found else None
