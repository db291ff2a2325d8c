"""Chooses the executor for a run."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from isotok.config.run import Run
from isotok.engine import machine
from isotok.engine.executor import Executor
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress


@contextmanager
def open_executor(
    run: Run, corpus_bytes: int | None, is_native: bool, progress: Progress
) -> Iterator[Executor]:
    with closing(ThreadExecutor(run.workers or machine.cores(), run.memory)) as executor:
        yield executor
