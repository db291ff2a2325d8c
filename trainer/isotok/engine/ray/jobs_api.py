"""A Ray cluster's Jobs API, with its failures put in a user's terms."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from isotok.engine.ray.cluster import TOKEN_ADVICE
from isotok.engine.ray.session import environment
from isotok.errors import ConfigError, InputError, IsotokError

ENTRY_POINT = "start.py"
_OUTPUT_KEY = "isotok_output"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Of Ray's own messages.
_TIMEOUT = (10, 300)  # Seconds to connect, and to wait for a reply.


class Unreachable(IsotokError):
    """No Jobs server answered, which may pass."""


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
    """Ray's own word on the job."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("pending", "running")


class JobServer:
    def __init__(self, address: str | None) -> None:
        self.address = _as_url(address)
        # Ray lets these override the address that it is given.
        with environment({"RAY_ADDRESS": None, "RAY_API_SERVER_ADDRESS": None}), self._errors():
            self._client = _connect(self.address)

    def submit(self, job_id: str, folder: Path, output: str) -> None:
        """Run the folder's entry point. The command is fixed, so no value passes a shell."""
        with self._errors():
            self._client.submit_job(
                entrypoint=f"python {ENTRY_POINT}",
                submission_id=job_id,
                runtime_env={"working_dir": os.fspath(folder)},
                metadata={_OUTPUT_KEY: output},
            )

    def statuses(self) -> list[JobStatus]:
        """Of isotok's jobs alone, oldest first."""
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

    def download(self, job_id: str) -> bytes:
        """What the job left at its `download_path`."""
        with self._errors(job_id):
            node = self._client.get_job_info(job_id).driver_node_id
            query = urlencode({"node_id": node, "filename": _result_name(job_id), "lines": -1})
            reply = self._client._do_request("GET", f"/api/v0/logs/file?{query}")
        if not reply.ok:
            raise IsotokError(
                f"The result of {job_id} is no longer on the cluster. Submit the job again; with "
                "run.work_dir, nothing is counted twice."
            )
        return bytes(reply.content)

    @contextmanager
    def _errors(self, job_id: str | None = None) -> Iterator[None]:
        from ray.exceptions import AuthenticationError

        unknown = InputError(f"There is no job {job_id} at {self.address}. See `isotok jobs list`.")
        if job_id is not None and not re.fullmatch(r"\w[\w-]*", job_id):  # It goes into a URL.
            raise unknown
        try:
            yield
        except AuthenticationError:
            raise IsotokError(
                f"The Ray cluster at {self.address} refused access. {TOKEN_ADVICE}"
            ) from None
        except (OSError, KeyError, RuntimeError) as error:
            if job_id and "status code 404" in str(error):
                raise unknown from None
            if isinstance(error, RuntimeError) and "returned 404" not in str(error):
                raise IsotokError(f"The Ray cluster at {self.address} answered: {error}") from None
            raise Unreachable(
                f"No Ray Jobs server answers at {self.address}. Give the address of the cluster's "
                "dashboard, such as http://head:8265."
            ) from None


def download_path(job_id: str) -> Path:
    """Where a job leaves its result: in its node's log folder, all that the Jobs server serves."""
    import ray

    context = ray.get_runtime_context()
    return Path(context.get_temp_dir(), context.get_session_name(), "logs", _result_name(job_id))


def _result_name(job_id: str) -> str:
    return f"{job_id}.zip"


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


def _connect(url: str) -> Any:
    from ray.job_submission import JobSubmissionClient

    class Client(JobSubmissionClient):
        def _do_request(self, *arguments: Any, **options: Any) -> Any:
            # Ray's client would wait for ever on a server that has gone silent.
            options.setdefault("timeout", _TIMEOUT)
            return super()._do_request(*arguments, **options)

    for name in ("ray.dashboard.modules.dashboard_sdk", "ray._private.runtime_env.packaging"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return Client(url)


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
