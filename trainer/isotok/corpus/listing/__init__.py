"""Decides which files are data. Every command that reads a corpus lists it here.

`walking` finds the files at a path, `metadata` obeys a folder that says which of them are live,
`kinds` tells records from what lies beside them, and `splits` refuses a mix of training and test
data.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from isotok import storage
from isotok.config.corpus_formats import format_by_extension
from isotok.config.sources import Source
from isotok.corpus.listing import kinds, metadata, splits
from isotok.corpus.listing.walking import Walk
from isotok.errors import InputError
from isotok.storage import File


@dataclass
class Listing:
    """The files of one source."""

    files: list[File] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The files and folders at the source's path that are not data."""
    revision: str | None = None
    """The commit at which a repository is read."""
    is_source_code: bool = False
    """Whether the files are a program's, whose JSON and CSV files are then plain text."""


def list_sources(sources: Sequence[Source], exclude: Sequence[str]) -> list[Listing]:
    """List each source's files. Sources in one repository are pinned to the same revision."""
    commits: dict[str, str] = {}
    try:
        return [_list_source(source, exclude, commits) for source in sources]
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read. {error.strerror}.") from None


def _list_source(source: Source, exclude: Sequence[str], commits: dict[str, str]) -> Listing:
    if source.path is None:
        return Listing()
    pinned, revision = storage.pin(source.path, commits)
    walk = Walk(pinned, exclude)
    files, is_source_code = walk.files, False
    if walk.is_folder:
        files, is_source_code = kinds.choose(metadata.live_files(walk), source)
        if not is_source_code:
            splits.refuse_mixed(files, walk.root)
            kinds.refuse_unpacked_copies(files, source)
        files = _each_once(files)
    left_out = {file.path for file in walk.files}.difference(file.path for file in files)
    skipped = sorted([*walk.skipped, *left_out])
    if not files:
        hint = f", apart from {skipped[0]}, which is skipped" if skipped else ""
        raise InputError(f"The corpus has no file at {source.path}{hint}. Check the path.")
    return Listing(files, skipped, revision, is_source_code)


def _each_once(files: list[File]) -> list[File]:
    """The files, with one name for each file that links give several names."""
    # All names of a file show the same size and times, so few files need a closer look.
    alike = defaultdict(list)
    for file in files:
        if file.size and not storage.is_remote(file.path):
            alike[file.size, file.version].append(file.path)
    aliases = set()
    for paths in (paths for paths in alike.values() if len(paths) > 1):
        seen = set()
        for path in sorted(paths, key=lambda path: (not format_by_extension(path), _is_link(path))):
            status = os.stat(path)
            if (inode := (status.st_dev, status.st_ino)) in seen and not _is_cached_blob(path):
                aliases.add(path)
            seen.add(inode)
    return [file for file in files if file.path not in aliases]


def _is_link(path: str) -> bool:
    return os.path.realpath(path) != os.path.abspath(path)


def _is_cached_blob(path: str) -> bool:
    """Whether a link is into the hub's cache, which stores two files of equal content only once."""
    return os.path.islink(path) and "../blobs/" in os.readlink(path)
