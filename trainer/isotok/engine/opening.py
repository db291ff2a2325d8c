"""Opens the executor and the stateful workers that the `run` section asks for."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from isotok.common import machine
from isotok.config.run import Run
from isotok.engine.executor import Executor
from isotok.engine.ray import private_api
from isotok.engine.ray.session import require_ray
from isotok.engine.threads import ThreadExecutor
from isotok.engine.workers import ThreadWorkers, Workers
from isotok.errors import ConfigError
from isotok.progress import Progress


@contextmanager
def open_executor(run: Run, progress: Progress) -> Iterator[Executor]:
    """Start an executor. `executor: auto` means Ray if there is a cluster, and else threads."""
    workers = machine.tasks_that_fit(run.workers or machine.cores(), run.memory)
    spill_folder = run.work_dir if run.work_dir and "://" not in run.work_dir else None
    joined, address, on_ray = _has_joined(), _address(run), uses_ray(run)
    on_cluster = uses_cluster(run)

    if on_ray:
        require_ray("Set `run.executor: local` to run on threads")
    if on_ray and private_api.is_client():
        raise ConfigError(
            "This process reaches its cluster through Ray Client (ray://), which cannot stream "
            "the results of tasks. Use `isotok.submit` with the address of the dashboard, or set "
            "`run.executor: local`."
        )

    # Ray takes a second to import, so its modules are imported only for a run on Ray.
    with ExitStack() as stack:
        if on_ray and address and not joined:
            from isotok.engine.ray.cluster import attached_ray

            with progress.stage("Joining the cluster"):
                stack.enter_context(attached_ray(address, progress))
        elif on_ray and not joined:
            from isotok.engine.ray.embedded import embedded_ray

            with progress.stage("Starting Ray"):
                stack.enter_context(embedded_ray(workers, run.memory, spill_folder))
        if on_ray:
            from isotok.engine.ray.tasks import RayExecutor, await_a_node

            if on_cluster:
                await_a_node(progress)
            limit = run.workers if on_cluster else workers
            yield RayExecutor(limit, run.memory, not on_cluster, spill_folder)
        else:
            yield stack.enter_context(closing(ThreadExecutor(workers, run.memory, spill_folder)))


def uses_ray(run: Run) -> bool:
    return run.executor == "ray" or uses_cluster(run)


def uses_cluster(run: Run) -> bool:
    """Whether the tasks go to a Ray that is already running, and so perhaps to other machines."""
    return run.executor != "local" and (_has_joined() or _address(run) is not None)


def _has_joined() -> bool:
    return (ray := sys.modules.get("ray")) is not None and bool(ray.is_initialized())


def _address(run: Run) -> str | None:
    return run.address or ("auto" if private_api.is_inside_job() else None)


def open_workers(executor: Executor, run: Run, progress: Progress) -> closing[Workers]:
    """Open stateful workers where the executor runs. No worker starts until it is needed."""
    if isinstance(executor, ThreadExecutor):
        return closing(ThreadWorkers(run))
    from isotok.engine.ray.actors import RayWorkers  # Imports Ray, which is slow.

    return closing(RayWorkers(run, progress))
