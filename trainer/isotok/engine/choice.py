"""Chooses the executor for a run."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from isotok.config.run import Run
from isotok.engine import machine
from isotok.engine.executor import Executor
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress

# What one core gets through in Python while an embedded Ray starts and stops.
_BYTES_THAT_REPAY_RAY = 20_000_000


@contextmanager
def open_executor(
    run: Run, corpus_bytes: int | None, is_native: bool, progress: Progress
) -> Iterator[Executor]:
    workers = run.workers or machine.cores()
    spill_folder = run.work_dir if run.work_dir and "://" not in run.work_dir else None
    joined = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    in_job = "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ
    address = run.address or ("auto" if in_job else None)
    bytes_taken_over = (corpus_bytes or 0) * (1 - 1 / min(workers, machine.cores()))
    repays = not is_native and bytes_taken_over > _BYTES_THAT_REPAY_RAY

    if run.executor == "local" or (run.executor == "auto" and not (joined or address or repays)):
        with closing(ThreadExecutor(workers, run.memory, spill_folder)) as executor:
            yield executor
        return

    from isotok.engine.cluster import attached_ray
    from isotok.engine.embedded import embedded_ray

    embedded = not joined and not address
    with ExitStack() as stack:
        if not joined:
            with progress.stage("Starting Ray" if embedded else "Joining the cluster"):
                stack.enter_context(
                    attached_ray(address, progress)
                    if address
                    else embedded_ray(workers, run.memory, spill_folder)
                )
        from isotok.engine.ray_tasks import RayExecutor

        yield RayExecutor(workers if embedded else run.workers, run.memory, embedded, spill_folder)
