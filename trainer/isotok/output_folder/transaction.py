"""Replaces some files of a folder together, wherever the process is killed.

The new files and copies of the old ones are staged in a hidden folder, with a plan that names them.
On disk, each name then becomes a link through `current`, which leads to the old copies. One rename
turns `current` to the new files, and these then take the place of the links.

A bucket has no links. There all the old files go before any new one comes, so that it never holds
some of each, and the old copies are put back unless the last file has arrived.
"""

import json
import os
import posixpath
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from isotok import storage
from isotok.errors import IsotokError
from isotok.output_folder.locking import HIDDEN, Confirm, hidden_files
from isotok.output_folder.manifest import MANIFEST, is_plain_name
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG

FORMAT_VERSION = 1

_OLD, _NEW, _CURRENT, _PLAN = "old", "new", "current", "plan.json"
_STAGING = re.compile(re.escape(HIDDEN) + "[0-9a-f]{16}")
# Loaders take tokenizer.json or an export alone for a whole tokenizer, so their settings come first
# and go last. A manifest follows all that it lists.
_ARRIVAL = {TOKENIZER_CONFIG: -1, CHAT_TEMPLATE: -2, TOKENIZER: 1, MANIFEST: 2}


@dataclass(frozen=True)
class Transaction:
    """Its methods need the folder's lock."""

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
        has_links = not storage.is_remote(self.output) and self._can_link()
        plan = {"version": FORMAT_VERSION, "links": has_links, "names": names, "old": old}
        storage.write_bytes(self._staged(_PLAN), json.dumps(plan).encode())
        if has_links:
            for name in names:
                self._link(self._staged(_CURRENT, name), self._place(name))
            self._link(self._staged(_NEW), self._staged(_CURRENT))
            return
        self._withdraw(old)
        for name in filter(files.__contains__, names):
            self.confirm()
            storage.move(self._staged(_NEW, name), self._place(name))
        self._close_plan()

    def finish(self) -> None:
        """Leave plain files of one result, and no staging. It may itself be killed and repeated."""
        if plan := _Plan.read(self.staging):
            if plan.links:
                self._replace_links(plan.names)
            else:
                self._withdraw(plan.names)
                for name in plan.old:
                    content = storage.read_bytes(self._staged(_OLD, name))
                    self.confirm()
                    storage.write_bytes(self._place(name), content)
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

    def _can_link(self) -> bool:
        """Some mounts, such as SMB and exFAT, have no symbolic links."""
        try:
            os.symlink(_OLD, self._staged(_CURRENT))
        except OSError:
            return False
        return True

    def _link(self, target: str, path: str) -> None:
        """Put a link at `path` in one step. It is relative, so the folder may be moved."""
        self.confirm()
        within = os.path.relpath(target, self.staging)
        staging = os.path.relpath(*map(os.path.realpath, (self.staging, os.path.dirname(path))))
        os.symlink(os.path.normpath(os.path.join(staging, within)), self._staged("link"))
        storage.move(self._staged("link"), path)

    def _replace_links(self, names: list[str]) -> None:
        own = os.path.basename(self.staging)
        for name in names:
            path, target = self._place(name), self._staged(_CURRENT, name)
            if os.path.islink(path) and own in os.readlink(path):
                self.confirm()
                if os.path.exists(target):
                    storage.move(target, path)
                else:
                    storage.delete(path)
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
                if plan and not plan.links and prefix + TOKENIZER in plan.old:
                    return storage.join(staging, _OLD, prefix).rstrip("/")
    return None


@dataclass(frozen=True)
class _Plan:
    links: bool
    names: list[str]
    """All that are written or removed, in order of arrival."""
    old: list[str]
    """Those that were there before."""

    @staticmethod
    def read(staging: str) -> "_Plan | None":
        """None if there is nothing to finish or to undo."""
        found = storage.stat(storage.join(staging, _PLAN))
        if found is None or not found.size:
            return None
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            data = json.loads(storage.read_bytes(found.path))
            plan = _Plan(data["links"], data["names"], data["old"])
            if data["version"] == FORMAT_VERSION and all(map(is_plain_name, plan.names + plan.old)):
                return plan
        raise IsotokError(
            f"{found.path} is damaged, or from a newer isotok. The earlier result is in "
            f"{storage.join(staging, _OLD)}: copy it to a new folder, and choose another output."
        )


def _arrival(name: str) -> tuple[int, str]:
    return _ARRIVAL.get(posixpath.basename(name), 0), name
