"""The files that a path, folder or glob stands for."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from isotok import storage
from isotok.errors import InputError
from isotok.storage import File

_WILDCARD = re.compile(r"[*?[]")
# What Spark, Hadoop, archivers, editors and file managers leave among the data.
_CLUTTER = re.compile(
    r"\..*|~\$.*|_SUCCESS|_(common_)?metadata|_(started|committed)_.*|_temporary|_delta_log"
    r"|_spark_metadata|.*_\$folder\$|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini",
    re.DOTALL,
)
_DATASET_CLUTTER = re.compile(r"dataset_(info|dict)\.json|state\.json|cache-\w+\.arrow")


@dataclass
class Listing:
    """The files of one source."""

    files: list[File] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Hidden files and folders, markers, and the run's own folders."""
    revision: str | None = None
    """The commit at which a repository is read."""


def list_sources(paths: Sequence[str | None], exclude: Sequence[str]) -> list[Listing]:
    """List the files at each path. A path of None is data in memory, which has no files.

    Sources in one repository are pinned to the same revision.
    """
    commits: dict[str, str] = {}
    return [Listing() if path is None else _list_source(path, exclude, commits) for path in paths]


def _list_source(path: str, exclude: Sequence[str], commits: dict[str, str]) -> Listing:
    try:
        pinned, revision = storage.pin(path, commits)
        listing = _Search(pinned, exclude).run()
        listing.revision = revision
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read. {error.strerror}.") from None
    if not listing.files:
        hint = f", apart from {listing.skipped[0]}, which is skipped" if listing.skipped else ""
        raise InputError(f"The corpus has no file at {path}{hint}. Check the path.")
    return listing


class _Search:
    """One walk of the folder in which a path or glob starts."""

    def __init__(self, path: str, exclude: Sequence[str]) -> None:
        # A real name may hold brackets, so a name is a glob only if no such file exists.
        self._root = path.rstrip("/") or path
        self._pattern: list[str] = []
        is_web = path.startswith(("http://", "https://"))  # A web server cannot be listed.
        while _WILDCARD.search(self._root) and not is_web and not storage.stat(self._root):
            self._root, last = os.path.split(self._root)
            self._pattern.insert(0, last)
        self._root = self._root or "."
        self._excluded = {storage.resolved(folder) for folder in exclude}
        self._excluded_names = {os.path.basename(folder) for folder in self._excluded}
        self._skipped: list[str] = []

    def run(self) -> Listing:
        root = storage.stat(self._root)
        if root is None or not root.is_folder:
            return Listing([root] if root and not self._pattern else [])
        if self._is_excluded(self._root):
            raise InputError(
                f"{self._root} holds the corpus and is also the output or work folder, which is "
                "never read. Give those a folder of their own."
            )
        files = storage.list_files(self._root, self._enters)
        paths = {file.path for file in files}
        files = [file for file in files if self._takes(file.path, paths)]
        if storage.is_remote(self._root) and not all(file.version for file in files):
            files = list(storage.for_each(lambda file: storage.stat(file.path) or file, files))
        return Listing(files, sorted(self._skipped))

    def _enters(self, folder: str) -> bool:
        if not _matches(self._pattern, self._names(folder), is_folder=True):
            return False
        return self._keeps(folder, self._is_clutter(folder) or self._is_excluded(folder))

    def _takes(self, path: str, paths: set[str]) -> bool:
        if not _matches(self._pattern, self._names(path), is_folder=False):
            return False
        is_output = os.path.basename(path) in self._excluded_names and self._is_excluded(path)
        return self._keeps(
            path, is_output or self._is_clutter(path) or _is_dataset_bookkeeping(path, paths)
        )

    def _keeps(self, path: str, is_skipped: bool) -> bool:
        if is_skipped:
            self._skipped.append(path)
        return not is_skipped

    def _is_excluded(self, path: str) -> bool:
        return storage.resolved(path) in self._excluded

    def _is_clutter(self, path: str) -> bool:
        name = os.path.basename(path)
        return bool(_CLUTTER.fullmatch(name)) and not any(
            part[0] == name[0] and fnmatchcase(name, part) for part in self._pattern if part
        )

    def _names(self, path: str) -> list[str]:
        return path.removeprefix(self._root).strip("/").split("/")


def _matches(pattern: list[str], names: list[str], is_folder: bool) -> bool:
    """Whether a path matches, lies in a matching folder, or may hold a match."""
    if not pattern:
        return True
    if not names:
        return is_folder or set(pattern) == {"**"}
    if pattern[0] == "**":
        starts = range(len(names) + 1)
        return any(_matches(pattern[1:], names[start:], is_folder) for start in starts)
    # Some Windows programs write extensions in capitals.
    stem, extension = os.path.splitext(names[0])
    forms = (names[0], stem + extension.lower())
    is_match = any(fnmatchcase(name, pattern[0]) for name in forms)
    return is_match and _matches(pattern[1:], names[1:], is_folder)


def _is_dataset_bookkeeping(path: str, paths: set[str]) -> bool:
    """Whether a file is part of the bookkeeping of a saved Hugging Face dataset."""
    folder, name = os.path.split(path)
    if not _DATASET_CLUTTER.fullmatch(name):
        return False
    return name == "dataset_dict.json" or f"{folder}/dataset_info.json" in paths
