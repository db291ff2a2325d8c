"""Replaces some files of a folder together, so that a kill never leaves a mix of two results.

1. The new files and copies of the old files are staged in a hidden folder, with a plan.
2. All the old files are deleted, and only then are the new files moved in.
3. The plan is emptied, which commits the new result.

While the plan is not empty, `finish` puts the old files back. The steps are the same on disk and
in a bucket. docs/reference/output-folder.md says what a reader can see meanwhile.
"""

import json
import os
import posixpath
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.errors import IsotokError
from isotok.output_folder.locking import HIDDEN, Confirm, hidden_files
from isotok.output_folder.manifest import MANIFEST, is_plain_name
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG

FORMAT_VERSION = 1

_OLD, _NEW, _PLAN = "old", "new", "plan.json"
_STAGING = re.compile(re.escape(HIDDEN) + "[0-9a-f]{16}")
# The order in which files arrive. They are deleted in reverse. Other programs load tokenizer.json
# or an export even if its settings are missing, so the settings come first. The manifest is last.
_ARRIVAL = {TOKENIZER_CONFIG: -1, CHAT_TEMPLATE: -2, TOKENIZER: 1, MANIFEST: 2}


@frozen_value
class Transaction:
    """One replacement of files in `output`. The caller must hold the folder's lock."""

    output: str
    staging: str
    confirm: Confirm

    def run(self, files: Mapping[str, bytes], removed: Collection[str]) -> None:
        """Write `files` and delete `removed`. Whatever happens, call `finish` afterwards."""
        names = sorted({*files, *removed}, key=_arrival)
        old = [name for name in names if storage.stat(self._place(name))]
        for name in old:
            self._stage(_OLD, name, storage.read_bytes(self._place(name)))
        for name, content in files.items():
            self._stage(_NEW, name, content)
        plan = {"version": FORMAT_VERSION, "names": names, "old": old}
        storage.write_bytes(self._staged(_PLAN), json.dumps(plan).encode())
        self._withdraw(old)
        for name in filter(files.__contains__, names):
            self.confirm()
            storage.move(self._staged(_NEW, name), self._place(name))
        self._close_plan()

    def finish(self) -> None:
        """Roll back unless the new result was committed, then delete the staging folder.

        It is safe to kill this call and to repeat it.
        """
        if plan := _Plan.read(self.staging):
            self._withdraw(plan.names)
            for name in plan.old:
                content = storage.read_bytes(self._staged(_OLD, name))
                self.confirm()
                storage.write_bytes(self._place(name), content)
            self._remove_empty_folders(plan.names)
            self._close_plan()
        self.confirm()
        storage.delete(self.staging)

    def _place(self, name: str) -> str:
        return storage.join(self.output, name)

    def _staged(self, *names: str) -> str:
        return storage.join(self.staging, *names)

    def _stage(self, side: str, name: str, content: bytes) -> None:
        storage.write_bytes(path := self._staged(side, name), content)
        if storage.read_bytes(path) != content:
            raise IsotokError(f"{path} did not read back as it was written. Check the disk.")

    def _remove_empty_folders(self, names: list[str]) -> None:
        if storage.is_remote(self.output):
            return
        for folder in {posixpath.dirname(name) for name in names} - {""}:
            with suppress(OSError):  # It goes only if it is empty.
                os.rmdir(self._place(folder))

    def _withdraw(self, names: list[str]) -> None:
        for name in reversed(names):
            self.confirm()
            storage.delete(self._place(name))

    def _close_plan(self) -> None:
        # Emptied and not deleted: in a bucket, that would leave a marker for its folder.
        self.confirm()
        storage.write_bytes(self._staged(_PLAN), b"")


def unfinished(output: str) -> list[str]:
    """The staging folders in `output`."""
    if storage.is_remote(output):
        start = len(storage.join(output, ""))
        names = {file.path[start:].partition("/")[0] for file in hidden_files(output)}
    else:
        names = set(os.listdir(output))
    return [storage.join(output, name) for name in sorted(names) if _STAGING.fullmatch(name)]


def set_aside(folder: str) -> str | None:
    """Where the earlier files of a folder are, if a run has withdrawn them and not finished."""
    parent, _, size = folder.rstrip("/").rpartition("/")
    outputs = {folder: ""} | ({parent or ".": f"{size}/"} if size.isdecimal() else {})
    for output, prefix in outputs.items():
        with suppress(OSError, IsotokError):
            for staging in unfinished(output):
                plan = _Plan.read(staging)
                if plan and prefix + TOKENIZER in plan.old:
                    return storage.join(staging, _OLD, prefix).rstrip("/")
    return None


@frozen_value
class _Plan:
    names: list[str]
    """The files that are written or removed, in order of arrival."""
    old: list[str]
    """The files among `names` that existed before."""

    @staticmethod
    def read(staging: str) -> "_Plan | None":
        """The plan in a staging folder, or None if there is nothing to roll back."""
        found = storage.stat(storage.join(staging, _PLAN))
        if found is None or not found.size:
            return None
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            data = json.loads(storage.read_bytes(found.path))
            plan = _Plan(data["names"], data["old"])
            # A plan with `links` is another protocol's, whose old copies may be incomplete.
            is_known = data["version"] == FORMAT_VERSION and not data.get("links")
            if is_known and all(map(is_plain_name, plan.names + plan.old)):
                return plan
        raise IsotokError(
            f"{found.path} is damaged, or from another release of isotok. Choose another output. "
            f"If this one does not load, its earlier result is in {storage.join(staging, _OLD)}."
        )


def _arrival(name: str) -> tuple[int, str]:
    return _ARRIVAL.get(posixpath.basename(name), 0), name
