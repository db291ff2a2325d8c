"""The same config and corpus give the bytes that each release gave."""

from pathlib import Path

import gguf
import pytest

from isotok.output_folder.manifest import sha256
from tests.helpers.golden import hashes_in, released_hashes_in
from tests.release import configs, user

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


def assert_same_files(ours, released, hashes=released_hashes_in):
    expected = hashes_in(Path(released))
    assert expected
    assert hashes(ours) == expected


@pytest.mark.parametrize("name", configs.CHOSEN)
def test_a_chosen_config(release, name, tmp_path):
    user.train(configs.CHOSEN[name], tmp_path)
    # What is made from a released folder inherits its config, and so has no correction.
    hashes = hashes_in if "like" in configs.CHOSEN[name] else released_hashes_in
    assert_same_files(tmp_path, f"chosen/{name}", hashes)


@pytest.mark.parametrize("number", range(configs.RANDOM_CONFIGS))
def test_a_random_config(release, number, tmp_path):
    keys = release["random"][number]
    print(keys)
    user.train(keys, tmp_path)
    assert_same_files(tmp_path, f"random/{number}")


@pytest.mark.parametrize("name", user.COUNTED)
def test_a_counts_file(release, name, tmp_path):
    user.count(name, tmp_path / "counts.parquet")
    user.train(user.from_counts(name, tmp_path / "counts.parquet"), tmp_path / "out")
    assert_same_files(tmp_path / "out", f"counts/{name}")


@pytest.mark.parametrize("base", user.PRUNED)
def test_pruning(release, base, tmp_path):
    user.prune(base, tmp_path)
    assert_same_files(tmp_path, f"pruned/{base}", hashes_in)


@pytest.mark.parametrize(("base", "to"), user.EXPORTED)
def test_an_export_of_a_released_folder(release, base, to, tmp_path):
    user.export(base, to, tmp_path)
    assert_same_files(tmp_path, f"exported/{base}-{to}", hashes_in)


def test_gguf_of_the_default_preset_gains_a_bos_and_nothing_else(release, tmp_path):
    end = user.train(user.WITHOUT_BOS, tmp_path).get_id("<|endoftext|>")
    folders, name = (tmp_path, Path("without-bos")), "tokenizer.gguf"
    ours, released = (
        {key: field.contents() for key, field in gguf.GGUFReader(folder / name).fields.items()}
        for folder in folders
    )
    added = {gguf.Keys.Tokenizer.BOS_ID: end, "GGUF.kv_count": released["GGUF.kv_count"] + 1}
    assert ours == released | added
    # The manifest lists the hashes of all other files.
    ours, released = (
        (folder / "manifest.json").read_text().replace(sha256((folder / name).read_bytes()), "")
        for folder in folders
    )
    assert ours == released


def without_additions(ours, released):
    """`ours`, less the keys that the release did not have."""
    if isinstance(released, dict):
        return {key: without_additions(ours[key], value) for key, value in released.items()}
    if isinstance(released, list):
        return [without_additions(*pair) for pair in zip(ours, released, strict=True)]
    return ours


def test_an_evaluation(release):
    assert without_additions(user.report().to_data(), release["report"]) == release["report"]
