"""isotok replaces only what it wrote and nobody has changed, and never an input."""

import json
import re
from pathlib import Path

import pytest

import isotok
from isotok import storage
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import trained


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("".join(corpora.documents(20)), "utf-8")


def train(*more, size=300, expect=0):
    return call(
        "train", "--corpus", "a.txt", "--vocab-size", size, "-o", "out", *more, expect=expect
    )


def names(folder):
    return {path.name for path in Path(folder).iterdir()}


def test_the_users_own_run_json_is_kept():
    Path("out").mkdir()
    Path("out/run.json").write_text('{"loss": 2.5}')
    trained("gpt2").save("out")
    with pytest.raises(isotok.ConfigError, match=r"run\.json exists"):
        trained("bert").save("out")
    assert "run.json exists" in train(expect=2).err
    assert Path("out/run.json").read_text() == '{"loss": 2.5}'


def test_an_edited_file_stops_the_next_run_before_it_counts():
    train()
    config = Path("out/tokenizer_config.json")
    config.write_text(edited := json.dumps(json.loads(config.read_text()) | {"chat_template": "a"}))
    Path("a.txt").unlink()
    assert "tokenizer_config.json exists and has changed" in train(expect=2).err
    assert config.read_text() == edited


def test_a_link_does_not_lead_a_run_into_another_result():
    trained("gpt2").save("other")
    Path("out").mkdir()
    Path("out/300").symlink_to("../other")
    assert "is a link" in train("--set", "vocab_size=[280, 300]", expect=2).err
    assert isotok.Tokenizer.load("other") == trained("gpt2")


def test_only_an_unedited_page_of_ours_is_replaced():
    trained("gpt2").save("out")
    page, command = Path("index.html"), ("eval", "out", "--data", "a.txt", "--html", "index.html")
    call(*command)
    call(*command)
    for text in (page.read_text("utf-8").replace("<h1>", "<h1>My "), "<!DOCTYPE html><p>Mine"):
        page.write_text(text, "utf-8")
        call(*command, expect=2)
        assert page.read_text("utf-8") == text


@pytest.mark.parametrize("corpus", ["counts/*.parquet", "counts", "counts/total.parquet"])
def test_count_does_not_replace_a_part_of_its_sum(corpus):
    for name in ("part", "total"):
        call("count", "--corpus", "a.txt", "-o", f"counts/{name}.parquet")
    refused = call("count", "--corpus", corpus, "-o", "counts/total.parquet", expect=2)
    assert "one of this run's inputs" in refused.err


def test_an_export_joins_the_manifest_and_goes_with_its_tokenizer():
    train("--preset", "llama2", size=600)
    before = names("out")
    call("export", "out", "--to", "sentencepiece", "-o", "out")
    call("export", "out", "--to", "gguf", "-o", "out/mine.gguf")
    assert "byte for byte" in call("reproduce", "out").out
    isotok.Tokenizer.load("out").save("copy")
    assert names("copy") == before - {"run.json"} | {"tokenizer.model", "mine.gguf"}
    train()
    assert names("out") == before
    refused = call("export", "copy", "--to", "sentencepiece", "-o", "out", expect=2)
    assert "holds another tokenizer" in refused.err


def test_not_even_force_exports_over_the_tokenizer():
    train()
    call("export", "out", "--to", "gguf", "-o", "out/tokenizer.json", "--force", expect=2)
    assert len(isotok.Tokenizer.load("out")) == 300


def test_only_listed_kinds_of_file_are_published():
    files = {"tokenizer.json": trained("gpt2").files["tokenizer.json"], "words.txt": b"private"}
    with pytest.raises(isotok.ConfigError, match=r"words\.txt is not a tokenizer's file"):
        isotok.Tokenizer.from_files(files).save("out")


def test_a_result_that_cannot_be_published_is_kept_elsewhere(monkeypatch):
    def move(source, destination):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage, "move", move)
    kept = re.search(r"kept in (\S+)\.", train(expect=1).err)[1]
    assert len(isotok.Tokenizer.load(kept)) == 300
    assert names("out") == set()
