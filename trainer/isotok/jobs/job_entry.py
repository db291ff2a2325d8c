"""The script that Ray runs for a submitted job, and the files that the job leaves for its client.

The script checks that the cluster's head can run isotok, and then becomes `isotok jobs run`. It
must be able to report that the head cannot, so it imports nothing of the package at its top. It is
uploaded beside a copy of `shipping.py`, which makes that check.
"""

import json
import logging
import os
import platform
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

# The names in an uploaded folder.
SCRIPT, SHIPPING, REQUEST, PACKAGE = "start.py", "shipping.py", "job.json", "package"

# A job leaves files that are named by its id and these suffixes.
RESULT, ERROR = ".zip", ".error.json"
FORMAT_VERSION = 1


def download_path(job_id: str, suffix: str) -> Path:
    """The path at which a job saves a file, so that `JobServer.download` can fetch it."""
    return _log_folder() / f"{job_id}{suffix}"


def save_error(job_id: str, message: str) -> None:
    """Save the message that `Job.wait` raises on the client."""
    try:
        error = {"version": FORMAT_VERSION, "message": message}
        download_path(job_id, ERROR).write_text(json.dumps(error))
    except Exception as failure:  # It must not hide the job's own error, which is logged next.
        print(f"warning: The job's error could not be saved: {failure}", file=sys.stderr)


@cache
def _log_folder() -> Path:
    """Ray's log folder, the only folder whose files the dashboard serves."""
    import ray

    if not ray.is_initialized():
        with ray.init(os.environ["RAY_ADDRESS"], logging_level=logging.ERROR, log_to_driver=False):
            return _log_folder()
    context = ray.get_runtime_context()
    return Path(context.get_temp_dir(), context.get_session_name(), "logs")


def _start(folder: Path) -> None:
    shipping = import_module(Path(SHIPPING).stem)
    request = json.loads((folder / REQUEST).read_bytes())
    here, node = shipping.describe_machine(), platform.node()
    problem = shipping.incompatibility(request["client"], here, node)
    if not problem and not here["build"]:
        sys.path.insert(0, os.fspath(folder / PACKAGE))
        search_path = sys.path[0], os.environ.get("PYTHONPATH")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
        try:
            import_module("isotok._core")
        except ImportError as error:
            problem = f"Node {node} cannot load the isotok sent to it ({error}). Install it there."
    if problem:
        save_error(request["id"], problem)
        sys.exit(f"error: {problem}")
    os.execv(sys.executable, [sys.executable, "-m", "isotok", "jobs", "run", os.fspath(folder)])


if __name__ == "__main__":
    _start(Path(__file__).resolve().parent)
