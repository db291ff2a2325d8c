"""Training or tokenizing as a job on a Ray cluster, which goes on after the client leaves."""

from isotok.jobs.client import submit
from isotok.jobs.job import Job, list_jobs
from isotok.jobs.jobs_api import JobStatus

__all__ = ["Job", "JobStatus", "list_jobs", "submit"]
