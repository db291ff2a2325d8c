"""Installed as users install it, into a clean environment, isotok trains outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import corpora, golden

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]
CONSTRAINTS = ROOT / "constraints.txt"


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    ran = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments, "--quiet")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", *author, "commit", "--no-gpg-sign", "-m", "Snapshot", cwd=folder)
    return folder


def check_installed(requirement, folder):
    uv("venv", "--python", sys.executable, folder / "venv")
    python = folder / "venv/bin/python"
    pinned = ["--constraints", CONSTRAINTS, "--build-constraints", CONSTRAINTS]
    uv("pip", "install", "--python", python, *pinned, requirement)
    corpora.write_jsonl(folder / "docs.jsonl", golden.RECORDS)
    isotok = python.with_name("isotok")
    for preset in ("multilingual", "t5"):
        options = ["--corpus", "docs.jsonl", "--vocab-size", "1200", "--preset", preset]
        run(isotok, "train", *options, "-o", preset, cwd=folder)
        recorded = json.loads(golden.RECORDED.read_text())
        assert golden.hashes_in(folder / preset) == recorded[preset]
    # Between them, these need every data file and every declared dependency.
    run(isotok, "eval", "t5", "--data", "docs.jsonl", "--html", "report.html", cwd=folder)
    run(isotok, "export", "multilingual", "--to", "gguf", "-o", "vocab.gguf", cwd=folder)
    run(isotok, "verify", "multilingual", cwd=folder)
    return python


def test_a_wheel_built_from_the_sdist(checkout, tmp_path):
    pinned = ["--build-constraints", CONSTRAINTS, "--python", sys.executable]
    uv("build", checkout, *pinned, "--out-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.split("/")[0].split("-")[0] for name in names} == {"isotok"}
    assert names > {"isotok/py.typed", "isotok/_core.pyi"}
    assert any(name.endswith("/licenses/LICENSE") for name in names)
    python = check_installed(wheel, tmp_path)

    uv("pip", "install", "--python", python, "--constraints", CONSTRAINTS, "mypy")
    program = "import isotok; reveal_type(isotok.train('c.yaml').encode('a').ids)"
    assert "tuple[" in run(python, "-m", "mypy", "--strict", "-c", program, cwd=tmp_path)


def test_from_a_git_url(checkout, tmp_path, monkeypatch):
    # Unoptimized code is quicker to build, and must give the same bytes too.
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "None")
    check_installed(f"git+{checkout.as_uri()}", tmp_path)
