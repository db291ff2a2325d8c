"""A set's `run.json`: what each source was made from, and every file that the set owns.

The manifest is the same on every run, so it cannot hold what tells a changed input file.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from isotok import __version__, storage
from isotok.corpus import ReadReport
from isotok.errors import ConfigError
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, is_plain_name
from isotok.token_shards.receipts import STAGING

FORMAT, _VERSION = "isotok-tokenize-run", 2

Place = tuple[int, int]
"""The number of an assignment, and of a piece in its receipt."""


@dataclass
class TokenShard:
    split: str
    group: str
    prefix: str
    """Its path within the output, less the suffix."""
    documents: int
    tokens: int
    first: Place
    last: Place
    """Its first and last piece, from which a lost shard is made again."""
    files: list[dict[str, Any]] = field(default_factory=list)
    """The path, bytes and sha256 of each."""


@dataclass
class Origin:
    """What decides a source's documents."""

    keys: dict[str, Any]
    """The source's keys in the config, less its name and weights."""
    files: dict[str, str]
    """A hash of each file's size and version, by a hash of its path."""
    after: list[str] = field(default_factory=list)
    """A hash of each source that it is de-duplicated against."""


@dataclass
class StoredSource:
    number: int
    """Its place in the order in which sources joined the set."""
    label: str
    origin: Origin
    folder: str
    identity: str = ""
    """A hash of all that decided its ids. It is empty until the source has been read."""
    group_by: str | None = None
    sizes: dict[str, Any] = field(default_factory=dict)
    """What was read of each group, from which new weights are worked out."""
    written: list[str] = field(default_factory=list)
    """The groups that its shards hold."""
    is_by_group: bool = False
    reading: dict[str, Any] = field(default_factory=dict)
    """What was skipped, repaired or dropped as a copy."""
    shards: list[TokenShard] = field(default_factory=list)

    @property
    def report(self) -> ReadReport:
        return ReadReport.from_data(self.sizes) if self.sizes else ReadReport()


@dataclass
class Record:
    settings: dict[str, Any] = field(default_factory=dict)
    sources: list[StoredSource] = field(default_factory=list)
    small_files: dict[str, str] = field(default_factory=dict)
    """The sha256 of the manifest, the metadata and the tokenizer's files, by path."""
    discarded: list[str] = field(default_factory=list)
    """The files that a run has begun to delete."""
    version: int = _VERSION

    @property
    def shard_files(self) -> dict[str, int]:
        """The size of each file of ids or offsets, by path."""
        shards = (shard for source in self.sources for shard in source.shards)
        return {file["path"]: file["bytes"] for shard in shards for file in shard.files}

    @property
    def paths(self) -> set[str]:
        return {*self.shard_files, *self.small_files, *self.discarded}

    @property
    def is_of_first_version(self) -> bool:
        return self.version < _VERSION

    def save(self, output: str) -> None:
        data = {"format": FORMAT, "isotok": __version__} | vars(self)
        text = json.dumps(data, default=vars)  # With no indent, for the speed of json's C code.
        storage.write_bytes(storage.join(output, RUN_RECORD), f"{text}\n".encode())


def load_record(output: str) -> Record:
    """The record of the set in `output`. A folder with anything else in it is refused."""
    data = read_json(storage.join(output, RUN_RECORD))
    if data.get("format") != FORMAT:
        _require_empty(output)
        return Record()
    from pydantic import TypeAdapter  # Imported late, since a new set does not need it.

    with suppress(ValueError, KeyError, TypeError):
        if data["version"] == 1:
            record = Record(discarded=_files_of_first_version(output), version=1)
        else:
            record = TypeAdapter(Record).validate_python(data)
            _ = [source.report for source in record.sources]
        if record.version <= _VERSION and all(map(is_plain_name, record.paths)):
            return record
    raise ConfigError(
        f"{storage.join(output, RUN_RECORD)} is damaged, or from a newer isotok. Give a new folder."
    )


def read_json(path: str) -> dict[str, Any]:
    """A file's JSON object, which is empty if the file is missing or holds anything else."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        if isinstance(data := json.loads(storage.read_bytes(path)), dict):
            return data
    return {}


def _require_empty(output: str) -> None:
    def is_visible(path: str) -> bool:
        return not path.removeprefix(output).lstrip("/").startswith(".")

    for file in storage.list_files(output, is_visible):
        if is_visible(file.path):
            raise ConfigError(
                f"{output} holds {file.path.removeprefix(output).lstrip('/')}, and no {RUN_RECORD} "
                "of a set of token shards. Give a new folder."
            )


def _files_of_first_version(output: str) -> list[str]:
    """The files that a set of isotok 0.2.0 lists, in its manifest or in its receipts."""
    receipts = (file.path for file in storage.list_files(storage.join(output, STAGING)))
    manifest = read_json(storage.join(output, MANIFEST))
    lists = [manifest, *(read_json(path) for path in receipts if path.endswith(".json"))]
    shards = (shard for listed in lists for shard in listed.get("shards", ()))
    paths = {file["path"] for shard in shards for file in shard["files"]}
    return sorted(paths | {MANIFEST} if manifest else paths)
