"""Watches a submitted job, and brings its result back."""

import os
import time
from collections.abc import Callable
from functools import partial

from isotok import output_folder, storage
from isotok.errors import InputError, IsotokError
from isotok.jobs import job_entry, markers, results
from isotok.jobs.jobs_api import JobServer, JobStatus
from isotok.progress import Progress, warn
from isotok.progress.lines import STAGE_LINE, python_progress
from isotok.tokenizer import Tokenizer

_POLL_SECONDS = 0.5


def list_jobs(address: str | None = None) -> list[JobStatus]:
    """Return the status of each isotok job on a Ray cluster, oldest first.

    Args:
        address: The URL of the cluster's dashboard, as for `submit`.

    >>> job = isotok.submit(corpus="data", vocab_size=500)
    >>> isotok.list_jobs()[-1].id == job.id
    True
    >>> job.stop().is_over
    True
    """
    return JobServer(address).statuses()


def relay(progress: Progress, line: str) -> None:
    """Show a line of a job's log as if the job ran in this process."""
    if line.startswith("warning: "):
        warn(line.removeprefix("warning: "))
    else:
        progress.note(line)


class Job:
    """A handle on a job that this process, or any other, submitted to a Ray cluster.

    Args:
        id: The job's id, from `submit` or `list_jobs`.
        address: The URL of the cluster's dashboard, as for `submit`.

    >>> job_id = isotok.submit(corpus="data", vocab_size=500).id
    >>> job = isotok.Job(job_id)  # This could be on another machine, hours later.
    >>> job.wait().state
    'succeeded'
    >>> job.progress()
    '[4/4] Writing: ...'
    >>> tokenizer = job.fetch("out")
    """

    def __init__(self, id: str, address: str | None = None) -> None:
        self._server = JobServer(address)
        self.id = id
        self.address = self._server.address

    def __repr__(self) -> str:
        return f"Job({self.id!r}, {self.address!r})"

    def status(self) -> JobStatus:
        """Ask the cluster for the job's present state.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> job.status().id == job.id
        True
        >>> _ = job.stop()
        """
        status = self._server.status(self.id)
        if status.is_over:
            markers.remove(status.output, self.id)
        return status

    def progress(self) -> str | None:
        """Return the latest progress line of the job's log, or None if there is none yet.

        A stage logs its rate and time left every 10 seconds, and a summary when it ends.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> _ = job.wait()
        >>> job.progress()
        '[4/4] Writing: ...'
        """
        return next(filter(STAGE_LINE.fullmatch, reversed(self.logs().splitlines())), None)

    def logs(self) -> str:
        """Return all that the job has logged so far.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> _ = job.wait()
        >>> "Counting" in job.logs()
        True
        """
        return self._server.logs(self.id)

    def stop(self) -> JobStatus:
        """Stop the job if it still runs, wait until it has ended, and return its status.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> job.stop().is_over
        True
        """
        self._server.stop(self.id)
        while not (status := self.status()).is_over:
            time.sleep(_POLL_SECONDS)
        return status

    def wait(self, on_line: Callable[[str], object] | None = None) -> JobStatus:
        """Wait until the job ends, and return its status.

        Args:
            on_line: A function to call with each line of the job's log, such as `print`. By
                default, the job's progress and warnings are shown as those of `isotok.train` are.

        Raises:
            IsotokError: The job failed or was stopped. A bad config or corpus gives `InputError`.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> lines = []
        >>> job.wait(lines.append).state
        'succeeded'
        """
        if on_line is None:
            on_line = partial(relay, python_progress())
        seen = 0
        while True:
            # The status is read first, so that a finished job's log is complete.
            status, log = self.status(), self.logs()
            lines = log.splitlines() if status.is_over else log.split("\n")[:-1]
            for line in lines[seen:]:
                if not line.startswith("error: "):  # The error is raised, so it would show twice.
                    on_line(line)
            seen = max(seen, len(lines))
            if status.is_over:
                self._require_success(status)
                return status
            time.sleep(_POLL_SECONDS)

    def fetch(self, output: str | os.PathLike[str] | None = None) -> Tokenizer:
        """Download the job's result, and return its largest tokenizer.

        Args:
            output: The folder to write. By default, the `output` of the job's config. If that is
                a bucket, nothing is written, since the job has already written there.

        Raises:
            IsotokError: The job has not ended, or has left no result.

        >>> job = isotok.submit(corpus="data", vocab_size=500)
        >>> _ = job.wait()
        >>> len(job.fetch("out"))
        500
        """
        status = self.status()
        files = self._result(status)
        if output is not None:
            output_folder.publish(files, os.fspath(output))
        elif status.output and not storage.is_remote(status.output):
            output_folder.publish(files, status.output)
        return Tokenizer.from_files(results.largest(files))

    def _result(self, status: JobStatus) -> dict[str, bytes]:
        """Download the output files. A failed job may have them, as when an export was refused."""
        if status.state != "failed":
            self._require_success(status)
        archive = self._server.download(self.id, job_entry.RESULT)
        if archive is None:
            self._require_success(status)
            if self._server.download(self.id, results.IN_PLACE):
                raise InputError(f"Job {self.id} left nothing to fetch: see {status.output}.")
            raise IsotokError(
                f"The result of {self.id} is no longer on the cluster. Submit the job again; with "
                "run.work_dir, nothing is counted twice."
            )
        if status.state == "failed":
            warn(
                f"Job {self.id} failed after writing this result, which may lack an export. "
                f"See `isotok jobs logs {self.id}`."
            )
        return results.unzip(archive)

    def _require_success(self, status: JobStatus) -> None:
        if not status.is_over:
            raise IsotokError(
                f"Job {self.id} is still {status.state}. To wait for it, use "
                f"`isotok jobs logs --follow {self.id}`."
            )
        if status.state == "stopped":
            raise IsotokError(f"Job {self.id} was stopped.")
        if status.state == "failed":
            reason = results.error_message(self._server.download(self.id, job_entry.ERROR))
            if reason is None:  # The job was killed, or never started.
                reason = (
                    f"{status.message.partition(', last available logs')[0].rstrip('.')}. See "
                    f"`isotok jobs logs {self.id}`. With run.work_dir, submitting it again does "
                    "only what is left."
                )
            kind = InputError if status.exit_code == InputError.exit_code else IsotokError
            raise kind(f"Job {self.id} failed. {reason}")
