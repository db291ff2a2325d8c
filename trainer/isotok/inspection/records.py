"""Reads what an output folder says of how it was made: its manifest and its run.json."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.config.loading import Draft
from isotok.errors import InputError
from isotok.output_folder.manifest import (
    MANIFEST,
    RUN_FORMAT,
    RUN_RECORD,
    RUN_VERSION,
    parsed,
    with_forbidden_hashed,
)
from isotok.progress import warn
from isotok.storage import small_files
from isotok.tokenizer import Tokenizer, folders

_MAX_BYTES = 256 << 20
_REPOSITORY = re.compile(
    r"^(hf://(?:datasets/|spaces/|models/)?[^/@]+/[^/@]+)(?:@(?:refs/(?:convert|pr)/)?[^/]+)?"
)


class SourceContent(BaseModel):
    """What run.json records of a source, or of one group in it."""

    source: str
    group: str = ""
    documents: int
    bytes: int
    content_hash: str | None = None
    """isotok 0.1.0 recorded none."""
    revision: str | None = None
    """The commit at which a source on the hub was read."""


class RecordedRun(BaseModel):
    """The parts of run.json that say what shaped the result."""

    format_version: int
    config: dict[str, Any]
    inputs: list[SourceContent]
    groups: list[SourceContent]
    pipeline: str | None = None
    other_inputs: dict[str, str] | None = None

    @classmethod
    def parse(cls, content: bytes, path: str) -> RecordedRun:
        try:
            data = json.loads(content)
            if data["format"] == RUN_FORMAT:
                if data["format_version"] > RUN_VERSION:
                    raise InputError(f"{path} is from a newer isotok. Upgrade isotok.")
                return cls.model_validate(data)
        except InputError:
            raise
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
            pass
        raise InputError(f"{path} is damaged, or is not a run record of isotok's.")

    @property
    def sizes(self) -> list[str]:
        sizes = self.config.get("vocab_size")
        return list(map(str, sizes)) if isinstance(sizes, list) else []

    @property
    def written(self) -> list[str]:
        """The paths that the run wrote. They may lie among its corpus, and are no part of it."""
        run = self.config.get("run")
        given = self.config | (run if isinstance(run, dict) else {})
        return [str(given[key]) for key in ("output", "work_dir", "holdout_file") if given.get(key)]

    def draft(self, origin: str, keys: Iterable[str] | None = None) -> Draft:
        """The config, or some keys of it, with each source on the hub at the commit that was read.

        `output` is left out, and so is `run`: its cluster may be gone, and its checkpoints would
        stand in for the corpus.
        """
        draft = Draft()
        for key in self.config if keys is None else keys:
            if key in self.config and key not in ("run", "output"):
                draft.put((key,), self.config[key], origin)
        for number, read in enumerate(self.inputs):
            if read.revision and (url := self.options_of(number).get("path")):
                pinned = _REPOSITORY.sub(r"\1@", str(url)).replace("@", f"@{read.revision}", 1)
                draft.put(("corpus", number, "path"), pinned, origin)
                draft.put(("corpus", number, "name"), read.source, origin)
        return draft

    def options_of(self, source: int) -> dict[str, Any]:
        sources = self.config.get("corpus")
        options = sources[source : source + 1] if isinstance(sources, list) else []
        return options[0] if options and isinstance(options[0], dict) else {}


def find_record(folder: str) -> RecordedRun | None:
    """The run.json of the training run that wrote a folder, if any.

    For one of several sizes, it may be in the parent folder, where isotok 0.1.0 kept it.
    """
    if storage.stat(path := storage.join(folder, RUN_RECORD)):
        content = small_files.read_bytes(path, _MAX_BYTES)
        return RecordedRun.parse(content, path) if _edit_in(content) is None else None
    parent, size = os.path.split(folder.rstrip("/") if "://" in folder else os.path.abspath(folder))
    above = find_record(parent) if size.isdecimal() and storage.stat(folder) else None
    return above if above and len(above.sizes) > 1 and size in above.sizes else None


def base_of_edit(folder: str) -> str | None:
    """The place of the tokenizer that `edit` made a folder from, if its run.json has that."""
    with suppress(InputError):
        match _edit_in(small_files.read_bytes(storage.join(folder, RUN_RECORD), _MAX_BYTES)):
            case {"base": str(base)}:
                return base
    return None


def _edit_in(record: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        match json.loads(record):
            case {"format": str(kind), "edit": dict(edit)} if kind == RUN_FORMAT:
                return edit
    return None


@frozen_value
class Provenance:
    """A tokenizer, with what its folder says of how it was made."""

    tokenizer: Tokenizer
    manifest: dict[str, Any]
    """Empty unless isotok trained the tokenizer."""
    record: RecordedRun | None

    @classmethod
    def load(cls, path: str) -> Provenance:
        tokenizer, folder = Tokenizer.load(path), folders.folder_of(path)
        listed = folders.read_listed(folder)[0]
        try:
            record = find_record(folder) if listed else None
        except InputError as error:
            warn(f"{error} Its sources are not compared.")
            record = None
        return cls(tokenizer, _manifest_in(listed), record)

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> Provenance:
        record = RecordedRun.parse(files[RUN_RECORD], RUN_RECORD) if RUN_RECORD in files else None
        return cls(Tokenizer.from_files(files), _manifest_in(files), record)


def _manifest_in(files: Mapping[str, bytes]) -> dict[str, Any]:
    manifest = parsed(files.get(MANIFEST, b""))
    if not manifest.get("word_table_xxh3"):
        return {}
    return manifest | {"options": with_forbidden_hashed(manifest["options"])}
