"""A Ray cluster's Jobs API, with its failures put in a user's terms."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from isotok.engine.ray import job_entry, private_api
from isotok.engine.ray.session import access_refused, environment, token_file
from isotok.errors import ConfigError, InputError, IsotokError

_OUTPUT_KEY = "isotok_output"  # This metadata also marks a job as one of isotok's.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Ray colours its own lines in a job's log.
_TIMEOUT = (10, 300)  # Seconds to connect, and to wait for a reply.


class Unreachable(IsotokError):
    """No Jobs server answered. A later request may succeed."""


@dataclass(frozen=True)
class JobStatus:
    id: str
    state: str
    """pending, running, succeeded, failed or stopped."""
    output: str
    started: datetime | None
    ended: datetime | None
    exit_code: int | None
    message: str
    """Ray's description of the state."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("pending", "running")


class JobServer:
    def __init__(self, address: str | None) -> None:
        self.address = _as_url(address)
        # Ray lets these override the address that it is given.
        with environment({"RAY_ADDRESS": None, "RAY_API_SERVER_ADDRESS": None}), self._errors():
            self._client = private_api.jobs_client(self.address, _TIMEOUT)

    def submit(self, job_id: str, folder: Path, output: str) -> None:
        """Upload the folder and run its script. No value of the user's passes through a shell."""
        with self._errors():
            self._client.submit_job(
                entrypoint=f"python {job_entry.SCRIPT}",
                submission_id=job_id,
                runtime_env={"working_dir": os.fspath(folder)},
                metadata={_OUTPUT_KEY: output},
            )

    def statuses(self) -> list[JobStatus]:
        """The status of each isotok job, oldest first."""
        with self._errors():
            jobs = [job for job in self._client.list_jobs() if _OUTPUT_KEY in (job.metadata or {})]
        return [_status(job) for job in sorted(jobs, key=lambda job: job.start_time or 0)]

    def status(self, job_id: str) -> JobStatus:
        with self._errors(job_id):
            return _status(self._client.get_job_info(job_id))

    def logs(self, job_id: str) -> str:
        with self._errors(job_id):
            return _COLOUR.sub("", self._client.get_job_logs(job_id))

    def stop(self, job_id: str) -> None:
        with self._errors(job_id):
            self._client.stop_job(job_id)

    def download(self, job_id: str, suffix: str) -> bytes | None:
        """The file that the job left at `job_entry.download_path`, or None if there is none."""
        import requests

        with self._errors(job_id):
            node = self._client.get_job_info(job_id).driver_node_id
            get = partial(
                requests.get,
                self.address + private_api.LOG_FILE_ENDPOINT,
                params={"node_id": node, "filename": job_id + suffix, "lines": "-1"},
                timeout=_TIMEOUT,
            )
            # A cluster with no token refuses requests that carry one, so ours waits to be asked.
            if (reply := get()).status_code == HTTPStatus.UNAUTHORIZED:
                reply = get(headers={"Authorization": f"Bearer {_token()}"})
        # For a missing file, the server may send an error or an empty body.
        return reply.content if reply.ok and reply.content else None

    @contextmanager
    def _errors(self, job_id: str | None = None) -> Iterator[None]:
        from ray.exceptions import AuthenticationError

        unknown = InputError(f"There is no job {job_id} at {self.address}. See `isotok jobs list`.")
        if job_id is not None and not re.fullmatch(r"\w[\w-]*", job_id):  # It goes into a URL.
            raise unknown
        try:
            yield
        except AuthenticationError:
            raise access_refused(self.address) from None
        except (OSError, KeyError, RuntimeError) as error:
            if job_id and "status code 404" in str(error):
                raise unknown from None
            if isinstance(error, RuntimeError) and "returned 404" not in str(error):
                raise IsotokError(f"The Ray cluster at {self.address} answered: {error}") from None
            raise Unreachable(
                f"No Ray Jobs server answers at {self.address}. Give the address of the cluster's "
                "dashboard, such as http://head:8265."
            ) from None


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
