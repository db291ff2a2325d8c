"""Each release was tested against the one before it, so results are compared with the latest
only. What users stored is opened from every release.
"""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

import isotok
from isotok.word_table import building
from tests.release import builds, following


@pytest.fixture(autouse=True)
def old_hashes(monkeypatch):
    """Also hashes each word table as the releases did, so that manifests can be compared."""

    def fingerprint(plan, table, original=building._fingerprint):
        following.OLD_HASHES[found := original(plan, table)] = table.canonical_hash()
        return found

    monkeypatch.setattr(building, "_fingerprint", fingerprint)


@pytest.fixture(scope="session")
def run_release():
    """Runs a module of the tests with a release's Python, and gives what it prints."""

    def run(version, folder, *module_and_arguments):
        command = [builds.interpreter(version), "-m", *module_and_arguments]
        env = os.environ | {"PYTHONPATH": str(builds.ROOT)}
        ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
        assert ran.returncode == 0, f"Release {version} failed:\n{ran.stderr[-4000:]}"
        return ran.stdout

    return run


@pytest.fixture(scope="session")
def stored(run_release, tmp_path_factory):
    """Gives the folder in which a release has run `user.py`, and the facts that it wrote down."""

    @cache
    def stored_by(version):
        folder = tmp_path_factory.mktemp(f"release-{version}")
        options = ["--latest"] if version == builds.LATEST else []
        run_release(version, folder, "tests.release.user", *options)
        facts = json.loads((folder / "facts.json").read_bytes())
        assert facts["version"] == version
        assert Path(facts["package"]) != Path(isotok.__file__), "The release is the checkout."
        return folder, facts

    return stored_by


@pytest.fixture(params=builds.RELEASES)
def release(request, stored, monkeypatch):
    """The facts of each release in turn. The test runs in that release's folder."""
    folder, facts = stored(request.param)
    monkeypatch.chdir(folder)
    return facts


@pytest.fixture
def latest(stored, monkeypatch):
    """The facts of the latest release. The test runs in its folder."""
    folder, facts = stored(builds.LATEST)
    monkeypatch.chdir(folder)
    return facts
