import subprocess

import pytest

from tests.release import builds


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def test_a_shallow_clone_is_refused_with_a_remedy_that_works(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "origin")
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    for state in ("released", "later"):
        (origin / "Makefile").write_text(f"install:\n\tmkdir -p .venv/bin && touch {state}\n")
        git(origin, "add", "Makefile")
        git(origin, "commit", "-qm", state)
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), "clone")
    monkeypatch.setitem(builds.RELEASES, "0.0.1", git(origin, "rev-parse", "HEAD~"))

    with pytest.raises(builds.BuildError, match="git fetch --unshallow"):
        builds.interpreter("0.0.1", clone)
    git(clone, "fetch", "-q", "--unshallow")
    assert builds.interpreter("0.0.1", clone) == clone / "build/releases/0.0.1/.venv/bin/python"
    assert (clone / "build/releases/0.0.1/released").exists()


def test_a_python_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setenv("ISOTOK_RELEASE_0_1_0", "no/such/python")
    with pytest.raises(builds.BuildError, match="ISOTOK_RELEASE_0_1_0 names no/such/python"):
        builds.interpreter("0.1.0")
