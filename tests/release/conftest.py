import json
import os
import subprocess
from pathlib import Path

import pytest

import isotok
from tests.release import builds


@pytest.fixture(scope="session", params=builds.RELEASES)
def version(request):
    return request.param


@pytest.fixture(scope="session")
def run_release(version):
    """Runs a module of the tests with the release's Python, and gives what it prints."""
    python = builds.interpreter(version)

    def run(module, folder):
        env = os.environ | {"PYTHONPATH": str(builds.ROOT)}
        ran = subprocess.run(
            [python, "-m", module], cwd=folder, env=env, capture_output=True, encoding="utf-8"
        )
        assert ran.returncode == 0, f"Release {version} failed:\n{ran.stderr[-4000:]}"
        return ran.stdout

    return run


@pytest.fixture(scope="session")
def stored(version, run_release, tmp_path_factory):
    """The folder in which the release has run `user.py`, and the facts that it wrote down."""
    folder = tmp_path_factory.mktemp("release")
    run_release("tests.release.user", folder)
    facts = json.loads((folder / "facts.json").read_bytes())
    assert facts["version"] == version
    assert Path(facts["package"]) != Path(isotok.__file__), "The release is the checkout itself."
    return folder, facts


@pytest.fixture
def release(stored, monkeypatch):
    """The release's facts. The test runs in the release's folder."""
    folder, facts = stored
    monkeypatch.chdir(folder)
    return facts
