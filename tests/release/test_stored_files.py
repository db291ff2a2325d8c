"""What users stored with a release still opens."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import isotok
from isotok import Tokenizer
from tests.helpers.command_line import call
from tests.helpers.golden import hashes_in
from tests.release import configs, following, user
from tests.release.test_same_output import without_additions

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


def assert_same_tokenizer(ours, released):
    assert (
        Path(ours, "tokenizer.json").read_bytes() == Path(released, "tokenizer.json").read_bytes()
    )


def test_output_folders_encode_and_decode_as_before(release):
    assert len(release["behaviour"]) > len(configs.CHOSEN)
    for folder, expected in release["behaviour"].items():
        assert user.behaviour(Tokenizer.load(folder)) == expected, folder


@pytest.mark.parametrize("folder", ["chosen/roles", "chosen/exports-bytes", "pruned/t5"])
def test_an_output_folder_is_saved_again_whole(release, folder, tmp_path):
    Tokenizer.load(folder).save(tmp_path)
    assert hashes_in(tmp_path) == hashes_in(Path(folder))


@pytest.mark.parametrize("folder", ["chosen/exports-pieces", "chosen/sizes/700", "pruned/gpt2"])
def test_an_output_folder_verifies_until_it_is_changed(release, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "out")
    call("verify", copy, "--data", "data/parallel.jsonl")
    with (copy / "tokenizer_config.json").open("a") as file:
        file.write("\n")
    call("verify", copy, "--data", "data/parallel.jsonl", expect=1)


@pytest.mark.parametrize("folder", ["chosen/exports-bytes", "chosen/sizes/700", "pruned/gpt2"])
def test_a_new_run_replaces_an_output_folder_but_spares_other_files(release, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "out")
    (copy / "notes.txt").write_text("Mine.")
    user.train(configs.CHOSEN["lines"], copy)
    found = hashes_in(copy)
    assert found.pop("notes.txt")
    assert found.keys() == hashes_in(Path("chosen/lines")).keys()
    assert_same_tokenizer(copy, "chosen/lines")


@pytest.mark.parametrize("name", user.COUNTED)
def test_a_counts_file_trains(release, name, tmp_path):
    user.train(user.from_counts(name, f"counts/{name}.parquet"), tmp_path)
    assert_same_tokenizer(tmp_path, f"counts/{name}")


@pytest.mark.parametrize("lost", [None, "choices-*/*", "*.record"])
@pytest.mark.parametrize("name", user.RESUMED)
def test_a_work_folder_gives_the_right_result(release, name, lost, tmp_path):
    """It may be counted again. A run that was interrupted has left only some of the files."""
    work_dir = shutil.copytree(f"work/{name}", tmp_path / "work")
    for path in sorted(work_dir.rglob(lost))[::2] if lost else ():
        path.unlink()
    user.train(user.resumed(name, work_dir), tmp_path / "out")
    assert_same_tokenizer(tmp_path / "out", f"resumed/{name}")


@pytest.mark.parametrize("base", user.PRUNED)
def test_an_id_map_leads_to_the_same_tokens(release, base):
    old, new = Tokenizer.load(f"bases/{base}"), Tokenizer.load(f"pruned/{base}")
    rows = json.loads(new.files["id_map.json"])["new_to_old"]
    assert list(map(old.get_token, rows)) == list(map(new.get_token, range(len(new))))


@pytest.mark.parametrize("base", ["gpt2", "llama3"])
def test_tiktoken_ranks_and_settings_give_the_same_ids(release, base):
    ranks = f"exported/{base}-tiktoken/tokenizer.tiktoken"
    settings = json.loads(Path(f"{ranks}.json").read_bytes())
    ranked = Tokenizer.from_tiktoken(ranks, settings["pattern"], settings["special_tokens"])
    original = Tokenizer.load(f"bases/{base}")
    for text in user.SAMPLES:
        assert ranked.encode(text).ids == original.encode(text, add_special_tokens=False).ids


def unpickle(name):
    return pickle.loads(Path("pickles", name).read_bytes())


def test_a_pickled_tokenizer_is_whole(release):
    old, new = unpickle("tokenizer"), user.VALUES["tokenizer"]()
    assert old.files == new.files
    assert user.behaviour(old) == user.behaviour(new)


# A new report has more figures. The next tests compare those that the release had.
@pytest.mark.parametrize("name", [name for name in user.VALUES if name != "report"])
def test_a_pickle_equals_a_new_object(latest, name):
    old, new = unpickle(name), user.VALUES[name]()
    assert old == new
    assert repr(old) == repr(new)
    assert pickle.loads(pickle.dumps(old)) == new


def test_a_pickle_loads_before_anything_is_imported(latest):
    program = "import pickle; print(pickle.load(open('pickles/hub-like', 'rb')).like)"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"some-org/some-model\n"


def test_a_pickled_report_gives_its_json(latest):
    report = unpickle("report")
    assert without_additions(json.loads(report.to_json()), latest["report"]) == latest["report"]


def test_pickled_configs_equal_new_ones_and_train(latest, tmp_path):
    old = unpickle("configs")
    for name, keys in configs.ALL_CHOSEN.items():
        assert old[name] == user.load(configs.complete(keys)), name
    for name in ("unimax", "roles", "parity-text", "extend-split", "sizes-superwords", "sampled"):
        isotok.train(old[name], output=tmp_path / name)
        released = Path("chosen", name)
        assert following.hashes_as_released(tmp_path / name, released) == hashes_in(released)


@pytest.mark.parametrize("base", configs.BASES)
def test_a_pickled_pipeline_splits_text(latest, base):
    old, new = unpickle("pipelines")[base], Tokenizer.load(f"bases/{base}").pipeline
    for text in user.SAMPLES:
        assert (old.normalize(text), old.words(text)) == (new.normalize(text), new.words(text))


@pytest.mark.parametrize("name", ["ConfigError", "InputError", "IsotokError", "IsotokWarning"])
def test_a_pickled_error_keeps_its_class_and_message(latest, name):
    error = unpickle("errors")[name]
    assert type(error) is getattr(isotok, name)
    assert str(error)
