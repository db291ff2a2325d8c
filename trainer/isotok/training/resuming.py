"""Resuming a killed run: a checkpoint in `run.work_dir` holds the merges that were chosen so far.

The file's name is a hash of the words and the options. A file that is damaged or of another
version is ignored, and merging starts over.
Counting has checkpoints of its own, in `counting.checkpoints`.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass, replace

from xxhash import xxh3_128_hexdigest as digest_of

from isotok import storage
from isotok.dataset import work_files
from isotok.models import Groups, Options
from isotok.models.bpe.resuming import SavedStage
from isotok.models.learners import LEARNERS
from isotok.progress import Progress, warn

FORMAT_VERSION = 2
"""Raise it also when a correction makes the same words and options give other merges."""

_SECONDS_BETWEEN = 5.0
_WORK_PER_SAVE = 20  # On a slow store, saving still takes no more than a twentieth of the time.


class MergeCheckpoint:
    def __init__(self, path: str, progress: Progress) -> None:
        self._path, self._progress = path, progress
        self._due = time.monotonic() + _SECONDS_BETWEEN
        self._label = f"merges {FORMAT_VERSION} {path[-32:]}"

    def load(self) -> list[SavedStage]:
        try:
            stages: list[SavedStage] | None = work_files.load(self._path, self._label)
        except OSError:
            return []
        if stages is None:
            return []
        merges = sum(len(stage["pairs"]) for stage in stages) // 2
        self._progress.note(f"Resuming after the {merges:,} merges that an earlier run saved.")
        return stages

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, stages: list[SavedStage]) -> None:
        """Write the checkpoint. A failure only warns, since the run can finish without it."""
        start = time.monotonic()
        try:
            work_files.save(self._path, self._label, stages)
        except OSError as error:
            reason = error.strerror or error
            warn(f"Cannot write {self._path}: {reason}. Merging goes on unsaved.")
            self._due = float("inf")
            return
        now = time.monotonic()
        self._due = now + max(_SECONDS_BETWEEN, _WORK_PER_SAVE * (now - start))

    def remove(self) -> None:
        with suppress(OSError):
            storage.delete(self._path)


@contextmanager
def merge_checkpoint(
    work_dir: str | None,
    fingerprint: str,
    groups: Groups | None,
    options: Options,
    progress: Progress,
) -> Iterator[MergeCheckpoint | None]:
    """Yield the checkpoint for these words and options, and delete it once learning succeeds.

    Yields None if there is no work folder, or if the learner makes no merges.
    """
    if not work_dir or not LEARNERS[options.learner].merges:
        yield None
        return
    by_group = [
        [(name, table.fingerprint()) for name, table in tables.items()]
        for tables in ((groups.tables, groups.parallel or {}) if groups else ())
    ]
    deciding = replace(options, threads=1, token_memory=None)
    identity = json.dumps([fingerprint, by_group, deciding], default=_as_json)
    path = storage.join(work_dir, "merges", digest_of(identity.encode()))
    checkpoint = MergeCheckpoint(path, progress)
    yield checkpoint
    checkpoint.remove()


def _as_json(value: object) -> object:
    """The options hold dataclasses and decimals, which JSON has no types for."""
    return vars(value) if is_dataclass(value) else str(value)
