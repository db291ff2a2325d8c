"""Each upgrade step in the changelog leads to the tokenizer.json that 0.2.0 gave."""

import re

import pytest

import isotok
from tests.release import builds
from tests.release.upgrades import UPGRADES, train, write_inputs

STEPS = (builds.ROOT / "CHANGELOG.md").read_text("utf-8").partition("\n## 0.2.0")[0]


@pytest.mark.parametrize("name", UPGRADES)
def test_the_step_gives_the_released_tokenizer(name, tmp_path, monkeypatch):
    upgrade = UPGRADES[name]
    monkeypatch.chdir(tmp_path)
    write_inputs(upgrade)
    assert upgrade.says in STEPS
    if upgrade.is_refused:
        with pytest.raises(isotok.IsotokError, match=re.escape(upgrade.says)) as refusal:
            train(upgrade.keys)
        assert refusal.value.exit_code == 2
    else:
        assert train(upgrade.keys) != upgrade.sha256
    assert train(upgrade.keys | upgrade.step) == upgrade.sha256


@pytest.mark.release
def test_the_hashes_are_those_of_the_release(run_release, tmp_path):
    said = run_release("0.2.0", tmp_path, "tests.release.upgrades")
    assert said.splitlines() == [f"{name} {row.sha256}" for name, row in UPGRADES.items()]
