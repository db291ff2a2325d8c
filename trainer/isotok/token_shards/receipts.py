"""What a task has staged, saved after its files so that a second run can skip that work."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from isotok import storage
from isotok.corpus import ReadReport

STAGING = ".resume"
"""The folder in which a run works. Its content takes its place in the set only at the end."""

_VERSION = 2


@dataclass
class Piece:
    """The staged ids of one group's consecutive documents. Usually it becomes a shard as it is."""

    prefix: str
    """Its path within the output, less the suffix."""
    group: str
    documents: int = 0
    tokens: int = 0
    files: list[dict[str, Any]] = field(default_factory=list)
    """The path, bytes and sha256 of each."""
    segments: list[tuple[int, int, int]] = field(default_factory=list)
    """If it lies in a spool: each stretch's offset, number of ids and number of document ends."""


@dataclass
class Receipt:
    """What one assignment read and wrote."""

    pieces: list[Piece] = field(default_factory=list)
    report: ReadReport = field(default_factory=ReadReport)
    is_reused: bool = False


def save_receipt(output: str, name: str, receipt: Receipt) -> None:
    pieces = list(map(vars, receipt.pieces))
    data = {"version": _VERSION, "pieces": pieces, "report": receipt.report.to_data()}
    storage.write_bytes(storage.join(output, f"{name}.json"), json.dumps(data).encode())


def load_receipt(output: str, name: str) -> Receipt | None:
    """None if it is missing or damaged, or if one of its files is gone or has another size."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        data = json.loads(storage.read_bytes(storage.join(output, f"{name}.json")))
        pieces = [Piece(**piece) for piece in data["pieces"]]
        sizes = {file["path"]: file["bytes"] for piece in pieces for file in piece.files}
        found = (storage.stat(storage.join(output, path)) for path in sizes)
        if data["version"] == _VERSION and [f and f.size for f in found] == list(sizes.values()):
            return Receipt(pieces, ReadReport.from_data(data["report"]), is_reused=True)
    return None
