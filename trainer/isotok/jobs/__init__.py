"""Training as a job on a Ray cluster, which keeps running after the client disconnects."""

from isotok.engine.ray.jobs_api import JobStatus
from isotok.jobs.client import Job, list_jobs, submit

__all__ = ["Job", "JobStatus", "list_jobs", "submit"]
