"""The releases that the checkout must stay compatible with, built from the git history."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

RELEASES = {
    "0.1.0": "5f289679d94b663ebe1576e7a292e09101584490",
    "0.2.0": "249157dd62b4484eecee246c4e4ba28971c32e9d",
}
"""Each version's commit, oldest first."""
LATEST = [*RELEASES][-1]

ROOT = Path(__file__).parents[2]


class BuildError(Exception):
    """A release cannot be built here."""


def interpreter(version, root=ROOT):
    """A Python with that release installed. It is built under build/releases/ on first use.

    A variable such as ISOTOK_RELEASE_0_2_0 may name one that is already built.
    """
    variable = "ISOTOK_RELEASE_" + version.replace(".", "_")
    if given := os.environ.get(variable):
        if not (found := shutil.which(given)):
            raise BuildError(f"{variable} names {given}, which is not a program. Name a Python.")
        return Path(found).absolute()

    folder = root / "build/releases" / version
    if not folder.exists():
        _unpack(RELEASES[version], root, folder, variable)
    # The release builds with its own Makefile and pins, whatever an outer `make` was told.
    inherited = ("MAKEFLAGS", "VENV", "CONSTRAINTS", "WERROR")
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    command = ["make", "--silent", "install", f"PYTHON={sys.executable}"]
    subprocess.run(command, cwd=folder, env=env, check=True)
    return folder / ".venv/bin/python"


def _unpack(commit, root, folder, variable):
    archive = subprocess.run(["git", "archive", commit], cwd=root, capture_output=True)
    if archive.returncode:
        raise BuildError(
            f"The released commit {commit} is not in this checkout's history. In a shallow clone, "
            f"run `git fetch --unshallow`. Or set {variable} to a Python that has the release."
        )
    partial = folder.with_name(folder.name + ".partial")
    partial.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", partial], input=archive.stdout, check=True)
    partial.rename(folder)
