"""Checks, before any counting, that every node of a cluster sees the same files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from isotok import storage
from isotok.corpus import Corpus
from isotok.engine import Executor
from isotok.errors import ConfigError, InputError, IsotokError

SHARING_ADVICE = "On a cluster, use a bucket, or a filesystem that every node mounts at that path."


def check_corpus(corpus: Corpus, executor: Executor) -> None:
    ends = (listing.files[:1] + listing.files[-1:] for listing in corpus.listings)
    files = [file for pair in ends for file in pair]
    for node, problem in executor.on_other_nodes(partial(_first_problem, files)).items():
        if problem:
            raise InputError(f"Node {node} {problem}. {SHARING_ADVICE}")


@contextmanager
def work_dir_errors(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IsotokError(
            f"Cannot use the work directory {folder}: {error.strerror or error}. Free some space "
            "or change run.work_dir, then run again; finished counts are kept."
        ) from None


def check_work_dir(work_dir: str, executor: Executor) -> None:
    """Raises OSError if it cannot be written here."""
    probe = storage.join(work_dir, f".probe-{os.urandom(8).hex()}")
    storage.write_bytes(probe, b"")
    try:
        for node, found in executor.on_other_nodes(partial(storage.stat, probe)).items():
            if not found:
                raise ConfigError(
                    f"Node {node} does not share the work directory {work_dir}. {SHARING_ADVICE}"
                )
    finally:
        with suppress(OSError):
            storage.delete(probe)


def _first_problem(files: list[storage.File]) -> str | None:
    for file in files:
        try:
            found = storage.stat(file.path)
        except OSError as error:
            return f"cannot read {file.path}: {error.strerror}"
        if found is None and file.version:  # A broken link has none, and fails when it is read.
            return f"cannot see {file.path}"
        if found not in (None, file):
            return f"has another file at {file.path}, or the file is changing"
    return None
