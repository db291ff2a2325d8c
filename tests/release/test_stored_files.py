"""What users stored with a release still opens."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import isotok
from isotok import Tokenizer
from tests.helpers.command_line import call
from tests.helpers.golden import hashes_in, released_hashes_in
from tests.release import configs, user
from tests.release.test_same_output import without_additions

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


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
    assert found == hashes_in(Path("chosen/lines"))


@pytest.mark.parametrize("name", user.COUNTED)
def test_a_counts_file_trains(release, name, tmp_path):
    user.train(user.from_counts(name, f"counts/{name}.parquet"), tmp_path)
    assert released_hashes_in(tmp_path) == hashes_in(Path("counts", name))


def times_written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", user.RESUMED)
def test_a_work_folder_is_reused(release, name, tmp_path):
    work_dir = shutil.copytree(f"work/{name}", tmp_path / "work")
    before = times_written(work_dir)
    config = Path(f"resume-{name}.yaml")
    config.write_text(json.dumps(configs.complete(user.resumed(name, str(work_dir)))))
    log = call("train", config, "-o", tmp_path / "out").err
    assert released_hashes_in(tmp_path / "out") == hashes_in(Path("resumed", name))
    assert re.search(r"Reusing the counts of (\d+) of \1 shards", log)
    # Counting again would have saved its result. Duplicates are saved by their position in a
    # shard, which depends on the reader, so those alone are found again.
    after = times_written(work_dir)
    assert {path: after[path] for path in before} == before
    assert {path.parent.name for path in after.keys() - before.keys()} <= {"choices-v1"}


@pytest.mark.parametrize("name", ["deduplicate", "max-bytes"])
def test_lost_choices_are_made_and_saved_again(release, name, tmp_path):
    work_dir = shutil.copytree(f"work/{name}", tmp_path / "work")
    (choices,) = work_dir.glob("choices-*/*")
    choices.unlink()
    before = times_written(work_dir)
    user.train(user.resumed(name, work_dir), tmp_path / "out")
    assert released_hashes_in(tmp_path / "out") == hashes_in(Path("resumed", name))
    assert times_written(work_dir) != before


@pytest.mark.parametrize("name", user.RESUMED)
def test_an_interrupted_run_is_finished(release, name, tmp_path):
    work_dir = shutil.copytree(f"work/{name}", tmp_path / "work")
    records = sorted(work_dir.rglob("*.record"))
    assert len(records) > 1
    for record in records[::2]:
        record.unlink()
    user.train(user.resumed(name, work_dir), tmp_path / "out")
    assert released_hashes_in(tmp_path / "out") == hashes_in(Path("resumed", name))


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


@pytest.mark.parametrize("name", user.VALUES)
def test_a_pickle_equals_a_new_object(release, name):
    old, new = unpickle(name), user.VALUES[name]()
    assert old == new
    assert repr(old) == repr(new)
    assert pickle.loads(pickle.dumps(old)) == new


def test_a_pickle_loads_before_anything_is_imported(release):
    program = "import pickle; print(pickle.load(open('pickles/hub-like', 'rb')).like)"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"some-org/some-model\n"


def test_a_pickled_report_gives_its_json(release):
    report = unpickle("report")
    assert without_additions(json.loads(report.to_json()), release["report"]) == release["report"]
    assert report.tokenizers[0].total.margins.bytes_per_token is None


def test_pickled_configs_equal_new_ones_and_train(release, tmp_path):
    old = unpickle("configs")
    for name, keys in configs.CHOSEN.items():
        assert old[name] == user.load(configs.complete(keys)), name
    for name in ("unimax", "roles", "parity-text", "extend-split", "sizes-superwords"):
        isotok.train(old[name], output=tmp_path / name)
        assert released_hashes_in(tmp_path / name) == hashes_in(Path("chosen", name))


@pytest.mark.parametrize("base", configs.BASES)
def test_a_pickled_pipeline_splits_text(release, base):
    old, new = unpickle("pipelines")[base], Tokenizer.load(f"bases/{base}").pipeline
    for text in user.SAMPLES:
        assert (old.normalize(text), old.words(text)) == (new.normalize(text), new.words(text))


@pytest.mark.parametrize("name", ["ConfigError", "InputError", "IsotokError", "IsotokWarning"])
def test_a_pickled_error_keeps_its_class_and_message(release, name):
    error = unpickle("errors")[name]
    assert type(error) is getattr(isotok, name)
    assert str(error)
