"""Checks, before any counting, that every node of a cluster sees the same files."""

import os
from contextlib import suppress
from functools import partial

from isotok import storage
from isotok.corpus import Corpus
from isotok.engine import Executor
from isotok.errors import ConfigError, InputError

SHARING_ADVICE = "On a cluster, use a bucket, or a filesystem that every node mounts at that path."


def check_corpus(corpus: Corpus, executor: Executor) -> None:
    """Check that every node sees the first and the last file of each source."""
    ends = (listing.files[:1] + listing.files[-1:] for listing in corpus.listings)
    files = [file for pair in ends for file in pair]
    for node, problem in executor.on_other_nodes(partial(_first_problem, files)).items():
        if problem:
            raise InputError(f"Node {node} {problem}. {SHARING_ADVICE}")


def check_work_dir(work_dir: str, executor: Executor) -> None:
    """Check that every node sees a file written here. Raises OSError if none can be written."""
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
            if storage.is_unchanged(file):
                continue
            found = storage.stat(file.path)
        except OSError as error:
            return f"cannot read {file.path}: {error.strerror}"
        # A broken link has no version. Reading it fails.
        if found is None and (file.version or storage.is_remote(file.path)):
            return f"cannot see {file.path}"
        if found not in (None, file):
            return f"has another file at {file.path}, or the file is changing"
    return None
