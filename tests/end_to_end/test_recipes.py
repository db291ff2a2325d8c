"""Every file in configs/ trains, on the sample data."""

import json
import shutil
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from isotok.config import load
from isotok.config.presets import PRESET_NAMES
from isotok.tokenizer_file import is_hub_name
from tests.helpers import corpora
from tests.helpers.command_line import call

ROOT = Path(__file__).parents[2]
# `make quickstart` runs the one that is left out.
RECIPES = sorted(set(ROOT.glob("configs/*.yaml")) - {ROOT / "configs/quickstart.yaml"})


def with_marks(path):
    config = load(path)
    base = config.extend.base if config.extend else config.like
    marks = [pytest.mark.hub] if base and is_hub_name(base) else []
    return pytest.param(path.name, id=path.stem, marks=marks)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "configs", project / "configs")
    corpora.write_sample_data(project / "data")
    return project


@pytest.mark.parametrize("name", list(map(with_marks, RECIPES)))
def test_a_recipe_trains(name, project):
    # The sample data is too small for the sizes of real tokenizers.
    call("train", project / "configs" / name, "--set", "on_shortfall=warn")
    output = Path(load(project / "configs" / name).output)
    assert output.is_relative_to(project / "out")
    paths = list(output.rglob("tokenizer.json"))
    assert paths
    for path in paths:
        size = len(json.loads(path.read_bytes())["model"]["vocab"])
        assert Tokenizer.from_file(str(path)).get_vocab_size() >= size > 1000


def test_every_preset_has_a_recipe():
    for name in PRESET_NAMES:
        assert load(ROOT / f"configs/{name}.yaml").preset == name
