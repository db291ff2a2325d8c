"""`isotok submit` and `isotok jobs`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import isotok
from isotok.cli import options
from isotok.cli.help import Command, Group, argument
from isotok.cli.train import next_commands
from isotok.common.formatting import columns, printable
from isotok.errors import ConfigError, IsotokError
from isotok.progress import Progress
from isotok.progress.terminal import open_progress, say

if TYPE_CHECKING:
    from isotok.jobs import Job, JobStatus

jobs = Group("jobs", help="List, follow, stop and fetch submitted jobs.")

ADDRESS = click.option(
    "--address", metavar="URL", help="The cluster's dashboard. By default, $RAY_ADDRESS."
)
JOB_ID = argument("job_id", metavar="ID", help="The job's id, from `submit` or `jobs list`.")


@click.command(cls=Command)
@options.CONFIG_FILE
@ADDRESS
@options.OUTPUT
@options.OVERRIDES
@options.CORPUS_PATHS
@options.VOCAB_SIZES
@options.PRESET_NAME
@options.NO_WAIT
@options.QUIET
def submit(
    config: str | None,
    address: str | None,
    output: str | None,
    overrides: tuple[str, ...],
    corpus: tuple[str, ...],
    vocab_size: tuple[str, ...],
    preset: str | None,
    no_wait: bool,
    quiet: bool,
) -> None:
    """Train a tokenizer as a job on a Ray cluster."""
    from isotok.jobs.client import send

    draft = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset, output=output
    )
    settings, progress = options.finish_with_output(draft), open_progress(quiet)
    job = send(settings, address, progress)
    if no_wait:
        print(job.id)
        return
    follow_submitted(job, progress)
    if "://" not in str(settings.output):
        job.fetch()
        progress.note(f"Fetched {settings.output}")
    progress.note(next_commands(settings))


@jobs.command("list", cls=Command)
@ADDRESS
def list_(address: str | None) -> None:
    """Show the cluster's isotok jobs."""
    _print_table(isotok.list_jobs(address))


@jobs.command(cls=Command)
@JOB_ID
@ADDRESS
def status(job_id: str, address: str | None) -> None:
    """Show a job's state and progress."""
    job = isotok.Job(job_id, address)
    _print_table([found := job.status()])
    if not found.is_over and (line := job.progress()):
        print(printable(line))


@jobs.command(cls=Command)
@JOB_ID
@ADDRESS
@click.option(
    "--follow", "-f", is_flag=True, help="Print until the job ends, and exit with its code."
)
def logs(job_id: str, address: str | None, follow: bool) -> None:
    """Print a job's log."""
    job = isotok.Job(job_id, address)
    if follow:
        _follow(job, lambda line: print(printable(line), flush=True))
    else:
        print(printable(job.logs()), end="")


@jobs.command(cls=Command)
@JOB_ID
@ADDRESS
def stop(job_id: str, address: str | None) -> None:
    """Stop a job. With run.work_dir, its finished counts are kept."""
    _print_table([isotok.Job(job_id, address).stop()])


@jobs.command(cls=Command)
@JOB_ID
@ADDRESS
@options.OUTPUT
def fetch(job_id: str, address: str | None, output: str | None) -> None:
    """Download a job's result. By default, it goes to the job's own output folder."""
    job = isotok.Job(job_id, address)
    if not (place := output or job.status().output):
        raise ConfigError(f"Job {job_id} was submitted with no output. Give -o DIR.")
    job.fetch(output)
    say(f"The result is in {place}")


@jobs.command(hidden=True)
@click.argument("folder", type=Path)
def run(folder: Path) -> None:
    """Do a submitted job's work. Ray calls this on the cluster."""
    from isotok.jobs.driver import run_job

    run_job(folder, open_progress())


def follow_submitted(job: Job, progress: Progress) -> None:
    """Show a new job's log until the job ends, and raise its error if it fails."""
    from isotok.jobs.job import relay

    progress.note(f"Submitted {job.id}")
    _follow(job, partial(relay, progress))


def _follow(job: Job, on_line: Callable[[str], object]) -> None:
    try:
        job.wait(on_line)
    except KeyboardInterrupt:
        raise IsotokError(
            f"Interrupted, but the job goes on. To end it: isotok jobs stop {job.id} "
            f"--address {job.address}"
        ) from None


def _print_table(statuses: Sequence[JobStatus]) -> None:
    rows = [("ID", "STATE", "STARTED", "ENDED", "OUTPUT")]
    for job in statuses:
        started, ended = (f"{t:%Y-%m-%dT%H:%M:%SZ}" if t else "-" for t in (job.started, job.ended))
        rows.append((job.id, job.state, started, ended, job.output or "-"))
    print(columns(rows, left=len(rows[0])))
