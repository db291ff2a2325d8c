"""Ray's private names stay in one file. tests/cluster/test_newer_ray.py runs without them."""

import ast
import re
import shlex
from pathlib import Path

import pytest
import ray
from packaging.requirements import Requirement

import isotok
from isotok.engine.ray import private_api
from tests.helpers import corpora
from tests.helpers.command_line import call

ROOT = Path(__file__).parents[2]
PACKAGE = Path(isotok.__file__).parent
PINNED = re.search(r"^ray==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)[1]
DOCUMENTED_VARIABLES = {
    "RAY_ADDRESS",
    "RAY_API_SERVER_ADDRESS",
    "RAY_AUTH_MODE",
    "RAY_AUTH_TOKEN",
    "RAY_AUTH_TOKEN_PATH",
    "RAY_USAGE_STATS_ENABLED",
}


def private_names(path):
    text = path.read_text()
    pattern = r"\bRAY_\w+|\bray\.(?:\w+\.)*?(?:_[a-z]\w*|dashboard|experimental)|/api/v0"
    names = set(re.findall(pattern, text)) - DOCUMENTED_VARIABLES
    if path.parent.name != "ray":  # No other package may import Ray, or holds its objects.
        return names
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Attribute(value=ast.Name(id="self")):
                pass
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)) | ast.alias(name=name):
                names.update(re.findall(r"^_[a-z]\w*", name))
            case ast.Constant(value=str(name)):
                names.update(re.findall(r"^_[a-z]\w*$", name))
    return names


def test_only_one_file_has_private_names():
    found = {path.name: names for path in PACKAGE.rglob("*.py") if (names := private_names(path))}
    kinds = {"ray._private", "ray.dashboard", "_do_request", "_temp_dir", "/api/v0"}
    assert found.pop("private_api.py") > kinds | {"RAY_OVERRIDE_JOB_RUNTIME_ENV"}
    assert found == {}


def test_the_quickstart_installs_a_tested_version():
    assert private_api.is_tested(PINNED)


@pytest.mark.parametrize("version", ["2.9.3", "2.60.1", "2.99.0", "3.0.0.dev0"])
def test_an_untested_ray_is_not_embedded_and_the_remedies_work(version, tmp_path, monkeypatch):
    monkeypatch.setattr(ray, "__version__", version)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.documents(20))
    train = ["train", "--corpus", data, "--vocab-size", 300, "-o", tmp_path / "out"]

    error = call(*train, "--set=run.executor=ray", expect=1).err
    assert f"not tested with Ray {version}" in error
    wanted = Requirement(shlex.split(error.partition("pip install")[2])[0]).specifier
    assert PINNED in wanted
    assert not wanted.contains(version, prereleases=True)
    assert "run.executor: local" in error
    call(*train, "--set=run.executor=local")
