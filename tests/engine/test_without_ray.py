"""Where Ray has no wheel, isotok installs without it. `make test-lowest` really has no Ray."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from isotok.engine.ray import private_api
from tests.helpers import corpora
from tests.helpers.command_line import call

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
(RAY,) = (each for each in map(Requirement, PROJECT["dependencies"]) if each.name == "ray")


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_wheel"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.14", "linux", "aarch64", True),
        ("3.14", "darwin", "arm64", True),
        ("3.15", "linux", "x86_64", False),
        ("3.15", "darwin", "arm64", False),
        ("3.12", "darwin", "x86_64", False),
        ("3.12", "linux", "ppc64le", False),
    ],
)
def test_ray_is_required_wherever_it_has_a_wheel(python, system, machine, has_wheel):
    platform = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    assert RAY.marker.evaluate(platform) == has_wheel


def test_the_install_line_of_the_readme_gives_a_ray_that_can_be_embedded():
    assert "pip install '.[embedded-ray]'" in (ROOT / "README.md").read_text()
    (extra,) = map(Requirement, PROJECT["optional-dependencies"]["embedded-ray"])
    assert extra.specifier == Requirement(private_api.TESTED_REQUIREMENT).specifier
    assert extra.marker == RAY.marker


def test_threads_work_and_a_run_on_ray_says_why_it_cannot(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.documents(20))
    (config := tmp_path / "config.yaml").write_text(f"corpus: {data}\nvocab_size: 300\noutput: out")
    for command in (
        ["train", config, "--set=run.executor=ray"],
        ["train", config, "--set=run.address=127.0.0.1:9"],
        ["submit", config, "--address=127.0.0.1:9"],
        ["jobs", "list", "--address=127.0.0.1:9"],
    ):
        assert "only where Ray has wheels" in call(*command, expect=2).err
    call("train", config, "--set=run.executor=local", "-o", tmp_path / "out")
