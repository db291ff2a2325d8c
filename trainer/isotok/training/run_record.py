"""`run.json`: how one run went. It is the only output file that differs from run to run."""

import json
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from xxhash import xxh3_64_hexdigest

from isotok import __version__
from isotok.config import Config, Recipe
from isotok.counting import Counts
from isotok.counting.content_hashes import content_hashes
from isotok.dataset import Dataset
from isotok.models import Groups
from isotok.output_folder.manifest import RUN_FORMAT, RUN_RECORD, RUN_VERSION, with_forbidden_hashed
from isotok.progress import Advance, Forwarding, Progress, recording_warnings


class RunRecord(Forwarding):
    """Collects the content of run.json. As a `Progress`, it times each stage that it passes on."""

    def __init__(self, config: dict[str, Any], shown: Progress, warnings: list[str]) -> None:
        super().__init__(shown)
        self._start = time.monotonic()
        self._seconds: dict[str, float] = {}
        self._warnings = warnings
        self._facts: dict[str, Any] = {
            "format": RUN_FORMAT,
            "format_version": RUN_VERSION,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {"isotok": __version__, "python": platform.python_version()},
            "config": _publishable(config),
        }

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        with self._timing(name.lower()), super().stage(name, total, unit) as advance:
            yield advance

    def add(self, **facts: Any) -> None:
        self._facts |= facts

    def add_inputs(self, dataset: Dataset, counts: Counts) -> None:
        """Record the corpus that the run has read, with a hash of each source and group."""
        facts = dataset.describe(counts.reports, counts.mixture)
        hashes = content_hashes(counts)
        for rows, digests in ((facts["inputs"], hashes.sources), (facts["groups"], hashes.groups)):
            for row, digest in zip(rows, digests, strict=True):
                row["content_hash"] = digest
        self.add(**facts, pipeline=dataset.pipeline.fingerprint)

    def add_other_inputs(self, recipe: Recipe, groups: Groups | None) -> None:
        """Record a hash of the base of `extend`, and of the parallel text of `parity`."""
        others = {}
        if recipe.base:
            others["extend.base"] = xxh3_64_hexdigest(json.dumps(recipe.base.document).encode())
        for name, table in (groups.parallel or {}).items() if groups else ():
            others[f"parity.text of {name}"] = table.canonical_hash()
        self.add(other_inputs=others)

    def files(self) -> dict[str, bytes]:
        seconds = self._seconds | {"total": time.monotonic() - self._start}
        rounded = {stage: round(taken, 3) for stage, taken in seconds.items()}
        record = self._facts | {"seconds": rounded, "warnings": self._warnings}
        return {RUN_RECORD: json.dumps(record, indent=2).encode() + b"\n"}

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        """Add the time of the block to `name`, less the time of any stages nested in it."""
        start, timed = time.monotonic(), sum(self._seconds.values())
        yield
        own = time.monotonic() - start - (sum(self._seconds.values()) - timed)
        self._seconds[name] = self._seconds.get(name, 0) + own


def _publishable(config: dict[str, Any]) -> dict[str, Any]:
    """The config with a hash for its forbidden tokens, and without the cluster's address."""
    config = with_forbidden_hashed(config)
    if run := config.get("run"):
        return config | {"run": {key: run[key] for key in run if key != "address"}}
    return config


@contextmanager
def open_record(
    config: Config, progress: Progress, recorded_config: dict[str, Any] | None
) -> Iterator[RunRecord]:
    """Start the record of a run, and tell `progress` which steps the run will take."""
    steps = ["count", "sort", "learn"]
    if config.output is not None:
        steps.append("write")
    if config.holdout:
        steps.append("evaluate")
    progress.plan_steps(*steps)
    with recording_warnings() as warnings:
        yield RunRecord(recorded_config or config.to_data(), progress, warnings)
