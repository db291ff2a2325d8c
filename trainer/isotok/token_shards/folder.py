"""The folder of token shards: which run owns it, and which shards are finished.

`run.json` comes first, and holds a hash of all that decides the shards. Each assignment leaves a
receipt after its files. The manifest comes last.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from isotok import __version__, storage
from isotok.corpus import ReadReport
from isotok.dataset.shared_paths import SHARING_ADVICE
from isotok.engine import Executor
from isotok.errors import ConfigError
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD
from isotok.token_shards.writing import TokenShard

RESUME = ".resume"
_FORMAT, _VERSION = "isotok-tokenize-run", 1
_SHARD_FILE = re.compile(r"(train|validation)/.+/shard-\d+(_\d+)?\.(bin|idx|parquet|ds(\.\w+)?)")
_LEFTOVER = re.compile(r"(.*/)?\.[0-9a-f]{16}\.partial")


@dataclass
class Receipt:
    """What one assignment read and wrote."""

    shards: list[TokenShard] = field(default_factory=list)
    report: ReadReport = field(default_factory=ReadReport)
    is_reused: bool = False


def save_receipt(output: str, name: str, receipt: Receipt) -> Receipt:
    shards = [asdict(shard) for shard in receipt.shards]
    data = {"version": _VERSION, "shards": shards, "report": receipt.report.to_data()}
    storage.write_bytes(storage.join(output, RESUME, f"{name}.json"), json.dumps(data).encode())
    return receipt


def load_receipt(output: str, name: str) -> Receipt | None:
    """None if it is missing or damaged, or if one of its files is gone or has another size."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        data = json.loads(storage.read_bytes(storage.join(output, RESUME, f"{name}.json")))
        shards = [TokenShard(**shard) for shard in data["shards"]]
        files = (file for shard in shards for file in shard.files)
        if data["version"] == _VERSION and all(_is_there(output, file) for file in files):
            return Receipt(shards, ReadReport.from_data(data["report"]), is_reused=True)
    return None


def claim(output: str, identity: str | None, overwrite: bool) -> None:
    """Take the folder for this run. A run with no identity (data in memory) cannot resume."""
    found = storage.stat(output)
    if found and not found.is_folder:
        raise ConfigError(f"{output} is a file. Give a folder for the shards.")
    paths, record = _paths(output), _read_record(output)
    if record is None:
        if other := next((path for path in paths if not path.startswith(".")), None):
            raise ConfigError(
                f"{output} holds {other}, and is not a folder of token shards. Give a new folder."
            )
    elif identity is not None and record.get("identity") == identity and not overwrite:
        return
    elif any(map(_SHARD_FILE.fullmatch, paths)) and not overwrite:
        raise ConfigError(
            f"{output} holds shards of another tokenizer, other options or other data (a file that "
            "was touched, or data in memory, counts as other). Give a new folder, or --overwrite "
            "to delete them."
        )
    # In this order, a kill leaves nothing that vouches for a file which is gone.
    for path in (MANIFEST, RESUME, *filter(_SHARD_FILE.fullmatch, paths)) if record else ():
        storage.delete(storage.join(output, path))
    write_record(output, identity, {})


def check_shared(output: str, executor: Executor) -> None:
    probe = partial(storage.stat, storage.join(output, RUN_RECORD))
    for node, found in executor.on_other_nodes(probe).items():
        if not found:
            raise ConfigError(f"Node {node} does not share the output {output}. {SHARING_ADVICE}")


def write_record(output: str, identity: str | None, details: dict[str, Any]) -> None:
    head = {"format": _FORMAT, "version": _VERSION, "isotok": __version__, "identity": identity}
    _write_json(storage.join(output, RUN_RECORD), head | details)


def finish(output: str, manifest: dict[str, Any]) -> None:
    """Remove what killed workers had half written, and declare the folder complete."""
    for path in filter(_LEFTOVER.fullmatch, _paths(output)):
        storage.delete(storage.join(output, path))
    _write_json(storage.join(output, MANIFEST), manifest)


def _read_record(output: str) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, ValueError):
        record = json.loads(storage.read_bytes(storage.join(output, RUN_RECORD)))
        if isinstance(record, dict) and record.get("format") == _FORMAT:
            return record
    return None


def _paths(output: str) -> list[str]:
    return [file.path.removeprefix(output).lstrip("/") for file in storage.list_files(output)]


def _is_there(output: str, file: dict[str, Any]) -> bool:
    found = storage.stat(storage.join(output, file["path"]))
    return found is not None and found.size == file["bytes"]


def _write_json(path: str, data: dict[str, Any]) -> None:
    storage.write_bytes(path, (json.dumps(data, indent=2) + "\n").encode())
