"""A run neither replaces its own inputs nor reads its own results."""

import pytest

import isotok
from tests.helpers import corpora
from tests.helpers.command_line import call


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return corpora.write_jsonl(tmp_path / "data/a.jsonl", corpora.documents(20))


def test_count_replaces_only_a_counts_file(data):
    before = data.read_bytes()
    assert "not a counts file" in call("count", "--corpus", "data", "-o", data, expect=2).err
    assert data.read_bytes() == before
    for _ in range(2):
        call("count", "--corpus", "data", "-o", "counts.parquet")


def test_count_does_not_read_the_configs_output(tmp_path):
    (tmp_path / "c.yaml").write_text("{corpus: data, vocab_size: 300, output: data/out}")
    call("count", "c.yaml", "-o", "before.parquet")
    call("train", "c.yaml")
    call("count", "c.yaml", "-o", "after.parquet")
    assert (tmp_path / "before.parquet").read_bytes() == (tmp_path / "after.parquet").read_bytes()


@pytest.mark.parametrize("base", ["base", "base/tokenizer.json", "link"])
def test_extend_does_not_replace_its_base(base, tmp_path):
    isotok.train(corpus="data", vocab_size=300, output="base")
    (tmp_path / "link").symlink_to("base")
    with pytest.raises(isotok.ConfigError, match="would be lost"):
        isotok.train(corpus="data", extend={"base": base, "add": 5}, output="./base/")


def test_folders_of_other_sizes_stay_and_are_named(tmp_path):
    def train(sizes):
        return call("train", "--corpus", "data", f"--set=vocab_size={sizes}", "-o", "out").err

    (tmp_path / "out/2024").mkdir(parents=True)
    (tmp_path / "out/2024/manifest.json").write_text("{}")
    assert "earlier run" not in train([300, 310])
    assert "holds 310/ from an earlier run" in train([300, 320])
    assert "holds 300/, 310/, 320/ from" in train(300)
    assert (tmp_path / "out/310/tokenizer.json").exists()
