"""Versions of packages that cannot share this environment, installed under build/ when needed."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def environment(requirement, *more):
    """The variables under which this Python imports it. `more` goes to `uv pip install`."""
    home = Path(__file__).parents[2] / "build" / requirement.replace("==", "-")
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as staging:
            install = [sys.executable, "-m", "uv", "pip", "install", "--quiet"]
            target = ["--python", sys.executable, "--target", f"{staging}/new"]
            subprocess.run([*install, *target, requirement, *more], check=True)
            with suppress(OSError):  # Another test process was quicker.
                os.rename(f"{staging}/new", home)
    path = filter(None, [str(home), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(path)}
