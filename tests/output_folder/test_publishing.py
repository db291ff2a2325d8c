"""The output folder: what is written, and what a rerun may replace."""

import hashlib
import json

import pytest

import isotok
from tests.helpers import corpora

PLAIN = {"manifest.json", "run.json", "tokenizer.json", "tokenizer_config.json"}


@pytest.fixture
def train(tmp_path):
    def train(**keys):
        keys = {"corpus": iter(corpora.documents(20)), "vocab_size": 300} | keys
        isotok.train(keys, output=tmp_path, run={"executor": "local"})
        return {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*") if p.is_file()}

    return train


def test_the_manifest_has_each_hash_and_only_the_options_that_matter(train, tmp_path):
    assert train(preset="words", vocab_size=50, min_frequency=2, min_word_count=1) == PLAIN
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    assert manifest["files"] == {
        name: hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        for name in ("tokenizer.json", "tokenizer_config.json")
    }
    assert manifest["options"] == {
        "model": "wordlevel",
        "vocab_size": 50,
        "pre_tokenizer": {"type": "Whitespace"},
        "special_tokens": ["[UNK]"],
        "roles": {"unk": "[UNK]"},
        "min_frequency": 2,
    }


def test_a_rerun_removes_only_its_own_unchanged_files(train, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert train(chat_template="{{ a }}") == PLAIN | {"notes.md", "chat_template.jinja"}
    assert train() == PLAIN | {"notes.md"}
    train(chat_template="{{ a }}")
    (tmp_path / "chat_template.jinja").write_text("{{ edited }}")
    with pytest.raises(isotok.ConfigError, match="jinja exists and has changed"):
        train()


@pytest.mark.parametrize("name", sorted(PLAIN))
def test_a_file_that_no_manifest_lists_is_never_replaced(train, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(isotok.ConfigError, match=f"{name} exists"):
        train()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_manifest_cannot_lead_out_of_the_folder(train, tmp_path):
    train()
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    manifest["files"]["../elsewhere"] = hashlib.sha256(b"").hexdigest()
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(isotok.ConfigError, match="no isotok manifest"):
        train()


def test_several_sizes_replace_one_and_can_be_written_again(train):
    train()
    folders = {f"{size}/{name}" for size in (280, 300) for name in PLAIN}
    assert train(vocab_size=[280, 300]) == train(vocab_size=[280, 300]) == folders | {"run.json"}


def test_the_output_is_not_read_as_corpus(tmp_path):
    (tmp_path / "a.txt").write_text("".join(corpora.documents(20)), "utf-8")
    keys = {"corpus": tmp_path, "vocab_size": 300, "output": tmp_path / "out"}
    assert isotok.train(keys).files == isotok.train(keys).files
