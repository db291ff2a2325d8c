"""The latest release's sets of token shards open, are never damaged, and can be made again."""

import shutil
from pathlib import Path

import pytest

import isotok
from tests.helpers.command_line import call
from tests.helpers.trained import checks
from tests.release import user
from tests.token_shards.folders import documents_in, manifest_of, result_in

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]


@pytest.mark.parametrize("name", user.SHARD_SETS)
def test_a_set_opens_once_its_tokenizer_is_named(latest, name):
    folder, named = Path("shards", name), ["--tokenizer", "bases/llama3"]
    for command in ("verify", "show"):
        assert "--tokenizer" in call(command, folder, expect=2).err
    assert checks(call("verify", folder, *named), "ok") == ["hashes", "indexes", "ids"]
    *rest, last = documents_in(folder)
    text = isotok.Tokenizer.load("bases/llama3").decode(last, keep_special_tokens=True)
    assert call("show", folder, *named, "--document", len(rest)).out == f"{text}\n"


@pytest.mark.parametrize("name", user.SHARD_SETS)
def test_a_set_is_replaced_only_when_asked_and_then_holds_the_same(
    latest, name, tmp_path, monkeypatch
):
    old = Path("shards", name)
    copy = shutil.copytree(old, tmp_path / "shards")
    with pytest.raises(isotok.ConfigError, match=r"a set of isotok 0\.2\.0"):
        user.tokenize(name, copy)
    assert result_in(copy) == result_in(old)
    assert (copy / "run.json").read_bytes() == (old / "run.json").read_bytes()

    step = {"add_special_tokens": False, "overwrite": True}
    monkeypatch.setitem(user.SHARD_SETS, name, step | user.SHARD_SETS[name])
    manifest = user.tokenize(name, copy)
    expected = manifest_of(old)["sources"]
    if name == "llmc":  # Its groups are now folders beside each other, not inside the source's.
        expected = [
            row | {"folder": row["folder"].replace("source/", "source-")} for row in expected
        ]
    assert manifest["sources"] == expected
    listed = {file["path"] for shard in manifest["shards"] for file in shard["files"]}
    assert {path for path in result_in(copy) if path.startswith(("train", "valid"))} == listed
    arrange = sorted if manifest["shuffle"] else list
    assert arrange(documents_in(copy)) == arrange(documents_in(old))
