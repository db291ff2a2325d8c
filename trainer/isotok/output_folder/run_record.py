"""`run.json`: how one run went. It alone, of the output, differs from run to run."""

import json
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from isotok import __version__
from isotok.config import Config
from isotok.output_folder.manifest import RUN_RECORD
from isotok.progress import Advance, Progress

FORMAT = "isotok-run"
FORMAT_VERSION = 1


class RunRecord(Progress):
    """Passes progress on, and keeps the time of each stage and the warnings."""

    def __init__(self, config: Config, shown: Progress) -> None:
        self._shown = shown
        self._start = time.monotonic()
        self._seconds: dict[str, float] = {}
        self._warnings: list[str] = []
        self._facts: dict[str, Any] = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {"isotok": __version__, "python": platform.python_version()},
            "config": config.to_data(),
        }

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        start = time.monotonic()
        with self._shown.stage(name, total, unit) as advance:
            yield advance
        self._seconds[name.lower()] = self._seconds.get(name.lower(), 0) + time.monotonic() - start

    def note(self, message: str) -> None:
        self._shown.note(message)

    def warn(self, message: str) -> None:
        self._warnings.append(message)
        self._shown.warn(message)

    def add(self, **facts: Any) -> None:
        self._facts |= facts

    def files(self) -> dict[str, bytes]:
        seconds = self._seconds | {"total": time.monotonic() - self._start}
        rounded = {stage: round(taken, 3) for stage, taken in seconds.items()}
        record = self._facts | {"seconds": rounded, "warnings": self._warnings}
        return {RUN_RECORD: json.dumps(record, indent=2).encode() + b"\n"}
