"""A release's run.json and checkpoints serve `reproduce`, `diff` and the content hashes."""

import json
import shutil

import pytest

from tests.helpers.command_line import call
from tests.release import configs, user

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


@pytest.mark.parametrize("folder", ["chosen/exports-bytes", "chosen/sizes", "chosen/sizes/700"])
def test_its_output_is_reproduced(release, folder):
    assert "is reproduced" in call("reproduce", folder).out


@pytest.mark.parametrize("name", ["shortfall", "no-shortfall", "pad", "junk", "exports-pieces"])
def test_a_changed_default_does_not_keep_it_from_being_reproduced(latest, name):
    assert "is reproduced" in call("reproduce", f"chosen/{name}").out


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("sizes-wordpiece", "preset", "bert"), ("scripts", "decoder", "null")],
)
def test_a_config_that_is_now_refused_is_reproduced_with_the_line_named(latest, name, key, value):
    assert f"`{key}: {value}`" in call("reproduce", f"chosen/{name}", expect=2).err
    assert "is reproduced" in call("reproduce", f"chosen/{name}", f"--set={key}={value}").out


def test_a_file_that_changed_since_0_1_0_is_named(stored, monkeypatch):
    monkeypatch.chdir(stored("0.1.0")[0])
    said = call("reproduce", "chosen/roles", expect=1).out
    assert "These differ: manifest.json, tokenizer_config.json." in said
    assert "tokenizer.json is the same" in said


def test_its_output_is_compared_with_a_new_one(release):
    said = call("reproduce", "chosen/lines", "--set=corpus.0.sample=0.5", expect=1).out
    assert "other content" in said
    assert "sample: (not set) ->" in said


def test_its_hash_of_the_word_table_is_checked_in_table_shards_too(latest):
    assert "is reproduced" in call("reproduce", "chosen/lines", "--set=run.learn_shards=3").out


def test_its_hash_of_the_word_table_is_not_compared_with_a_new_one(latest, tmp_path):
    def same_words(a, b, expect):
        return json.loads(call("diff", a, b, "--json", expect=expect).out)["same_words"]

    call("reproduce", "chosen/lines", f"--set=output={tmp_path}")
    assert same_words("chosen/lines", tmp_path, 0) is None
    assert same_words("chosen/sizes/700", "chosen/sizes/700", 0) is True
    assert same_words("chosen/lines", "chosen/pad", 1) is False


@pytest.mark.parametrize("name", user.RESUMED)
def test_its_checkpoints_give_the_content_hashes_of_a_new_count(release, name, tmp_path):
    def hashes(work_dir):
        user.train(configs.complete(user.resumed(name, work_dir)), tmp_path / "out")
        record = json.loads((tmp_path / "out/run.json").read_bytes())
        return [row["content_hash"] for row in record["inputs"] + record["groups"]]

    assert hashes(shutil.copytree(f"work/{name}", tmp_path / "work")) == hashes(None)
