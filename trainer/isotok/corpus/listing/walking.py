"""Finds the files that a path, folder or glob stands for."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from isotok import storage
from isotok.config.corpus_formats import CODE, PROSE, extension_of, format_by_extension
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
# The marks of a folder that isotok has written to, and its files that are named like data.
_OUTPUT_MARK = r".*/(manifest\.json|tokenizer\.json|\.resume/.*|\.isotok-.*)"
_OUTPUT_FILE = r".*/((vocab|merges)\.txt|saved-counts-[^/]*|counts-v\d+/.*)"


class Walk:
    """One walk of the folder in which a path or glob starts."""

    def __init__(self, path: str, exclude: Sequence[str]) -> None:
        # A real name may hold brackets, so a name is a glob only if no such file exists.
        self.root = path.rstrip("/") or path
        self._pattern: list[str] = []
        is_web = path.startswith(("http://", "https://"))  # A web server cannot be listed.
        while _WILDCARD.search(self.root) and not is_web and not storage.stat(self.root):
            self.root, last = os.path.split(self.root)
            self._pattern.insert(0, last)
        self.root = self.root or "."
        self._excluded = {storage.resolved(folder) for folder in exclude}
        self._excluded_names = {os.path.basename(folder) for folder in self._excluded}
        self.skipped: list[str] = []
        """Hidden files and folders, markers, and the run's own folders."""
        self.folders: set[str] = set()
        """Every folder that was met, entered or not."""
        self.seen: set[str] = set()
        """Every file in the folders that were entered, taken or not."""
        self.is_glob = bool(self._pattern)
        found = storage.stat(self.root)
        self.is_folder = bool(found and found.is_folder)
        self.files = [found] if found and not self.is_glob else []
        if self.is_folder:
            self.files = self._files_below()

    def _files_below(self) -> list[File]:
        if self._is_excluded(self.root):
            raise InputError(
                f"{self.root} holds the corpus and is also the output or work folder, which is "
                "never read. Give those a folder of their own."
            )
        self._find_log_above()
        files = storage.list_files(self.root, self._enters)
        self.seen = {file.path for file in files}
        files = [file for file in files if self._takes(file.path)]
        if storage.is_remote(self.root) and not all(file.version for file in files):
            files = list(storage.for_each(lambda file: storage.stat(file.path) or file, files))
        return files

    def _find_log_above(self) -> None:
        """Find the log of a table of which the root is a partition, such as `table/lang=en`."""
        table = self.root
        while "=" in os.path.basename(table):
            table = os.path.dirname(table)
        for log in (f"{table}/_delta_log", f"{table}/.hoodie") if table != self.root else ():
            with suppress(PermissionError):  # Credentials may be limited to the partition.
                if storage.stat(log):
                    self.folders.add(log)

    def _enters(self, folder: str) -> bool:
        self.folders.add(folder)
        if not _matches(self._pattern, self._names(folder), is_folder=True):
            return False
        if self._is_clutter(folder):
            return self._keeps(folder, is_skipped=True)
        if is_output := self._is_excluded(folder):
            self._refuse_text_in(folder)
        return self._keeps(folder, is_output)

    def _refuse_text_in(self, output: str) -> None:
        """Refuse an output or work folder that would hide some of the corpus."""
        paths = [file.path for file in storage.list_files(output)]
        is_used = any(re.fullmatch(_OUTPUT_MARK, path) for path in paths)
        for path in paths:
            extension = extension_of(path)
            is_data = format_by_extension(path) or extension in CODE or extension in PROSE
            is_hidden = "/." in path[len(output) :]
            is_ours = re.fullmatch(_OUTPUT_FILE, path) or self._is_excluded(path)
            is_text = extension == ".txt" if is_used else is_data
            is_wanted = _matches(self._pattern, self._names(path), is_folder=False)
            if is_text and is_wanted and not is_hidden and not is_ours:
                raise InputError(
                    f"{output} holds part of the corpus ({path}) and is also the output or work "
                    "folder, which is never read. Give those a folder of their own."
                )

    def _takes(self, path: str) -> bool:
        if not _matches(self._pattern, self._names(path), is_folder=False):
            return False
        is_output = os.path.basename(path) in self._excluded_names and self._is_excluded(path)
        return self._keeps(
            path, is_output or self._is_clutter(path) or _is_dataset_bookkeeping(path, self.seen)
        )

    def _keeps(self, path: str, is_skipped: bool) -> bool:
        if is_skipped:
            self.skipped.append(path)
        return not is_skipped

    def _is_excluded(self, path: str) -> bool:
        return storage.resolved(path) in self._excluded

    def _is_clutter(self, path: str) -> bool:
        name = os.path.basename(path)
        return bool(_CLUTTER.fullmatch(name)) and not any(
            part[0] == name[0] and fnmatchcase(name, part) for part in self._pattern if part
        )

    def _names(self, path: str) -> list[str]:
        return path.removeprefix(self.root).strip("/").split("/")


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
