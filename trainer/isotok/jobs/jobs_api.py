"""A client for Ray's Jobs API, which retries requests and explains their failures.

Ray and requests are imported only where needed, to keep start-up fast.
"""

import os
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

from isotok.common.frozen import frozen_value
from isotok.engine.ray import private_api
from isotok.engine.ray.session import access_refused, environment, require_ray, token_file
from isotok.errors import ConfigError, InputError, IsotokError
from isotok.jobs import job_entry

T = TypeVar("T")

_OUTPUT_KEY = "isotok_output"  # This metadata also marks a job as one of isotok's.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Ray colours its own lines in a job's log.
_TIMEOUT = (10, 300)  # Seconds to connect, and to wait for a reply.
_RETRY_SECONDS = 120  # How long a request is repeated while the server or a proxy fails.
_TRANSIENT_STATUSES = (429, 502, 503, 504)
_STATUS = re.compile(r"(?:status code |returned |^)(\d{3})\b")  # As Ray's client quotes it.


@frozen_value
class JobStatus:
    """The state of a job at the moment when the cluster was asked.

    Attributes:
        id: The job's id, which `Job` takes.
        state: `pending`, `running`, `succeeded`, `failed` or `stopped`.
        output: The output path that the job was submitted with, or "" if it had none.
        started: When the job started, in UTC, or None if it has not.
        ended: When the job ended, in UTC, or None if it has not.
        exit_code: The exit code of the job's process, if it has one. 2 means a bad config or input.
        message: Ray's description of the state.

    >>> status = isotok.submit(corpus="data", vocab_size=500).wait()
    >>> status.state, status.is_over, status.exit_code
    ('succeeded', True, 0)
    """

    id: str
    state: str
    output: str
    started: datetime | None
    ended: datetime | None
    exit_code: int | None
    message: str

    @property
    def is_over(self) -> bool:
        """Whether the job has succeeded, failed or been stopped."""
        return self.state not in ("pending", "running")


class JobServer:
    """A connection to the Jobs server that runs in a cluster's dashboard."""

    def __init__(self, address: str | None) -> None:
        self.address = _as_url(address)
        require_ray("Train on this machine with `isotok train`")
        self._has_answered = False
        # Ray lets these override the address that it is given.
        with environment({"RAY_ADDRESS": None, "RAY_API_SERVER_ADDRESS": None}):
            self._client = self._ask(lambda: private_api.jobs_client(self.address, _TIMEOUT))
        self._has_answered = True

    def submit(self, job_id: str, folder: Path, output: str) -> None:
        """Upload the folder and run its script. No value of the user's passes through a shell."""

        def send() -> None:
            try:
                self._client.submit_job(
                    entrypoint=f"python {job_entry.SCRIPT}",
                    submission_id=job_id,
                    runtime_env={"working_dir": os.fspath(folder)},
                    metadata={_OUTPUT_KEY: output},
                )
            except RuntimeError as error:
                # An earlier try may have arrived though its reply was lost.
                if f"{job_id} already exists" not in str(error):
                    raise

        self._ask(send)

    def statuses(self) -> list[JobStatus]:
        """The status of each isotok job, oldest first."""
        jobs = self._ask(self._client.list_jobs)
        jobs = [job for job in jobs if _OUTPUT_KEY in (job.metadata or {})]
        return [_status(job) for job in sorted(jobs, key=lambda job: job.start_time or 0)]

    def status(self, job_id: str) -> JobStatus:
        return _status(self._ask(lambda: self._client.get_job_info(job_id), job_id))

    def logs(self, job_id: str) -> str:
        return _COLOUR.sub("", self._ask(lambda: self._client.get_job_logs(job_id), job_id))

    def stop(self, job_id: str) -> None:
        self._ask(lambda: self._client.stop_job(job_id), job_id)

    def download(self, job_id: str, suffix: str) -> bytes | None:
        """The file that the job left at `job_entry.download_path`, or None if there is none."""
        import requests

        def fetch() -> bytes | None:
            node = self._client.get_job_info(job_id).driver_node_id
            get = partial(
                requests.get,
                self.address + private_api.LOG_FILE_ENDPOINT,
                params={"node_id": node, "filename": job_id + suffix, "lines": "-1"},
                timeout=_TIMEOUT,
            )
            # A cluster with no token refuses requests that carry one, so send it only on demand.
            if (reply := get()).status_code == HTTPStatus.UNAUTHORIZED:
                reply = get(headers={"Authorization": f"Bearer {_token()}"})
            if reply.status_code in _TRANSIENT_STATUSES:
                reply.raise_for_status()
            # For a missing file, the server may send an error or an empty body.
            return reply.content if reply.ok and reply.content else None

        return self._ask(fetch, job_id)

    def _ask(self, request: Callable[[], T], job_id: str | None = None) -> T:
        """Make a request, and retry it after a transient failure. It must be safe to repeat.

        A lost connection is retried only if the server has answered before, so that a wrong
        address fails at once.
        """
        from ray.exceptions import AuthenticationError

        unknown = InputError(f"There is no job {job_id} at {self.address}. See `isotok jobs list`.")
        if job_id is not None and not re.fullmatch(r"\w[\w-]*", job_id):  # It goes into a URL.
            raise unknown
        deadline, delay = time.monotonic() + _RETRY_SECONDS, 0.25
        while True:
            try:
                return request()
            except AuthenticationError:
                raise access_refused(self.address) from None
            except (OSError, KeyError, RuntimeError) as error:
                status = int(found[1]) if (found := _STATUS.search(str(error))) else None
                if job_id and status == HTTPStatus.NOT_FOUND:
                    raise unknown from None
                is_cut_off = self._has_answered and isinstance(error, OSError)
                if status not in _TRANSIENT_STATUSES and not is_cut_off:
                    raise self._refusal(error) from None
            if time.monotonic() > deadline:
                raise IsotokError(
                    f"{self.address} has not answered for {_RETRY_SECONDS} s. A job there may "
                    f"still run: see `isotok jobs {f'status {job_id}' if job_id else 'list'}`."
                )
            time.sleep(delay)
            delay = min(2 * delay, 5)

    def _refusal(self, error: Exception) -> IsotokError:
        if isinstance(error, RuntimeError) and "returned 404" not in str(error):
            return IsotokError(f"The Ray cluster at {self.address} answered: {error}")
        return IsotokError(
            f"No Ray Jobs server answers at {self.address}. Give the address of the cluster's "
            "dashboard, such as http://head:8265."
        )


def _token() -> str:
    path = token_file()
    return (os.environ.get("RAY_AUTH_TOKEN") or (path.read_text() if path else "")).strip()


def _as_url(address: str | None) -> str:
    address = address or os.environ.get("RAY_API_SERVER_ADDRESS") or os.environ.get("RAY_ADDRESS")
    if not address:
        raise ConfigError("Give the address of the cluster, such as --address http://head:8265.")
    url = address if "://" in address else f"http://{address}"
    if "@" in url:
        raise ConfigError(
            "Keep credentials out of the address, which is logged. Use RAY_AUTH_TOKEN."
        )
    if not re.fullmatch(r"https?://([\w.-]+|\[[\w:.]+\])(:\d{1,5})?(/\S*)?", url):
        raise ConfigError(f"{address} is not the URL of a Ray dashboard, such as http://head:8265.")
    return url.rstrip("/")


def _status(job: Any) -> JobStatus:
    started, ended = (
        datetime.fromtimestamp(time / 1000, UTC) if time else None
        for time in (job.start_time, job.end_time)
    )
    return JobStatus(
        id=job.submission_id,
        state=job.status.value.lower(),
        output=(job.metadata or {}).get(_OUTPUT_KEY, ""),
        started=started,
        ended=ended,
        exit_code=job.driver_exit_code,
        message=job.message or "",
    )
