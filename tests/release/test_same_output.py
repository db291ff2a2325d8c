"""A config gives the bytes that the latest release gave, or names a line that does."""

from pathlib import Path

import pytest

from tests.helpers.golden import hashes_in
from tests.release import builds, configs, following, user

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


OTHER_MANIFEST = ("junk", "no-shortfall")
"""The manifest now has only a hash of `forbidden_tokens`, and omits `on_shortfall: error`."""


def assert_same_files(ours, released, has_other_manifest=False):
    expected, found = hashes_in(Path(released)), following.hashes_as_released(ours, released)
    assert expected
    if has_other_manifest:
        assert found.pop("manifest.json") != expected.pop("manifest.json")
    assert found == expected


@pytest.mark.parametrize("name", configs.ALL_CHOSEN)
def test_a_chosen_config(latest, name, tmp_path):
    following.train(configs.ALL_CHOSEN[name], tmp_path)
    assert_same_files(tmp_path, f"chosen/{name}", name in OTHER_MANIFEST)


@pytest.mark.parametrize("number", range(configs.RANDOM_CONFIGS))
def test_a_random_config(latest, number, tmp_path):
    keys = latest["random"][number]
    print(keys)
    following.train(keys, tmp_path)
    assert_same_files(tmp_path, f"random/{number}")


@pytest.mark.parametrize("name", user.COUNTED)
def test_a_counts_file(latest, name, tmp_path):
    user.count(name, tmp_path / "counts.parquet")
    user.train(user.from_counts(name, tmp_path / "counts.parquet"), tmp_path / "out")
    assert_same_files(tmp_path / "out", f"counts/{name}")


@pytest.mark.parametrize("base", user.PRUNED)
def test_pruning(latest, base, tmp_path):
    user.prune(base, tmp_path)
    assert_same_files(tmp_path, f"pruned/{base}")


@pytest.mark.parametrize(("base", "to"), user.EXPORTED)
def test_an_export_of_a_released_folder(latest, base, to, tmp_path):
    user.export(base, to, tmp_path)
    assert_same_files(tmp_path, f"exported/{base}-{to}")


@pytest.mark.parametrize("version", [*builds.RELEASES][:-1])
def test_an_earlier_release_gave_the_same_tokenizer_json(latest, stored, version):
    folder, _ = stored(version)
    paths = [path.relative_to(folder) for path in folder.rglob("tokenizer.json")]
    assert len(paths) > len(configs.CHOSEN)
    assert [path for path in paths if path.read_bytes() != (folder / path).read_bytes()] == []


def without_additions(ours, released):
    """`ours`, less the keys that the release did not have."""
    if isinstance(released, dict):
        return {key: without_additions(ours[key], value) for key, value in released.items()}
    if isinstance(released, list):
        return [without_additions(*pair) for pair in zip(ours, released, strict=True)]
    return ours


def test_an_evaluation(latest):
    """The release always quoted the text, and named a worst group however few its documents."""
    released = latest["report"]
    assert sum(g["documents"] >= 10 for g in released["tokenizers"][0]["groups"].values()) < 2
    wanted = released | {"tokenizers": [t | {"worst_group": None} for t in released["tokenizers"]]}
    assert without_additions(user.report(quote=True).to_data(), released) == wanted
