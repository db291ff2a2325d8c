"""`isotok reproduce`."""

import json
import shutil
import struct
from pathlib import Path

import pytest
from xxhash import xxh3_128_hexdigest

import isotok
from isotok.tokenizer_file.writing import to_json
from tests.helpers import corpora
from tests.helpers.command_line import call

SOURCE = {"path": "docs.jsonl", "group_by": "lang", "name": "web"}
EXTEND = {"extend": {"base": "base", "add": 10}, "vocab_size": ()}


def train(output="out", **keys):
    keys = {"corpus": SOURCE, "vocab_size": 400, "run": {"executor": "local"}} | keys
    return isotok.train(keys, output=output)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "keys",
    [
        {"export": "tiktoken", "chat_template": "{{ a }}", "special_tokens": ["<a>"]},
        {"preset": "t5", "vocab_size": 900, "holdout": 0.2, "deduplicate": True},
        {"corpus": SOURCE | {"sample": 0.7, "max_bytes": "9KB", "balance": {"temperature": 2}}},
        {"parity": {"text": SOURCE}, "normalizer": None},
        EXTEND,
        {"like": "base", "run": {"work_dir": "work"}},
    ],
)
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_a_run_is_reproduced_from_elsewhere_and_nothing_is_written(keys, monkeypatch):
    train("base", vocab_size=300)
    train(**keys)
    before = snapshot()
    with monkeypatch.context() as patch:
        patch.chdir("base")
        assert "is reproduced" in call("reproduce", "../out").out
    assert snapshot() == before


def test_version_1_of_the_manifest_is_checked_by_its_own_hash():
    Path("a.txt").write_text("low lower low low")
    train(corpus="a.txt", vocab_size=260)
    new = json.loads(Path("out/manifest.json").read_bytes())
    assert new["format_version"] == 2
    shutil.copytree("out", "new")
    # The unit, then the lengths, the bytes and the counts of the words in canonical order.
    table = struct.pack("<4q13s3q", 1, 4, 6, 3, b" low lowerlow", 2, 1, 1)
    for content, status in ((table, 0), (table + b"!", 1)):
        old = new | {"format_version": 1, "word_table_xxh3": xxh3_128_hexdigest(content)}
        Path("out/manifest.json").write_bytes(to_json(old))
        call("reproduce", "out", expect=status)
        call("reproduce", "out", "--set=run.learn_shards=2", expect=status)
    assert json.loads(call("diff", "out", "new", "--json").out)["same_words"] is None


def test_what_the_run_wrote_inside_its_corpus_folder_is_not_read():
    Path("data").mkdir()
    shutil.copy("docs.jsonl", "data")
    run = {"work_dir": "data/work", "holdout_file": "data/held.jsonl"}
    train("data/out", corpus="data", holdout=0.2, run=run)
    assert "is reproduced" in call("reproduce", "data/out").out
    alone = call("audit", "data/out", "--data=docs.jsonl", "--set=holdout=0.2").out
    assert call("audit", "data/out").out == alone
    shutil.move("data/out", "data/renamed")
    assert "is reproduced" in call("reproduce", "data/renamed").out
    assert call("audit", "data/renamed").out == alone


def test_it_names_the_source_and_group_that_changed_though_no_size_did(rows):
    Path("books.txt").write_text("the same as ever")
    train(corpus=["books.txt", SOURCE])
    row = next(row for row in rows if "e" in row["text"])
    row["text"] = row["text"].replace("e", "x")
    corpora.write_jsonl("docs.jsonl", rows)
    said = call("reproduce", "out", expect=1).out
    assert "web: other content" in said
    assert f"web, group {row['lang']}: other content" in said
    assert said.count("other content") == 2
    assert "Options" not in said


def test_it_names_the_option_that_was_set_and_can_keep_the_new_result():
    train()
    said = call("reproduce", "out", "--set=max_token_length=3", "--set=output=new", expect=1).out
    assert "max_token_length: (not set) -> 3" in said
    assert "They learned from the same words." in said
    assert isotok.Tokenizer.load("new") == train(None, max_token_length=3)
    assert "holds the result" in call("reproduce", "out", "--set=output=out/", expect=2).err


def test_it_names_a_base_that_changed():
    train("base", vocab_size=300)
    train(**EXTEND)
    train("base", vocab_size=301)
    assert "extend.base: other content" in call("reproduce", "out", expect=1).out


def test_a_corpus_that_moved_or_was_in_memory_is_given_with_set(rows):
    train()
    train("held", corpus=iter([row["text"] for row in rows]))
    shutil.move("docs.jsonl", "moved.jsonl")
    for folder in ("out", "held"):
        assert "--set corpus.0.path=" in call("reproduce", folder, expect=2).err
        call("reproduce", folder, "--set", "corpus.0.path=moved.jsonl")


@pytest.mark.parametrize("key", ["like", "extend.base"])
def test_a_base_that_moved_is_given_with_set(key):
    train("base", vocab_size=300)
    train(**{"like": "base"} if key == "like" else EXTEND)
    shutil.move("base", "moved")
    assert f"--set {key}=DIR" in call("reproduce", "out", expect=2).err
    call("reproduce", "out", "--set", f"{key}=moved")


def test_each_size_can_be_taken_away_and_reproduced():
    train(vocab_size=[300, 400])
    assert call("reproduce", "out").out.count("is reproduced") == 2
    shutil.copytree("out/300", "shipped")
    assert call("reproduce", "shipped").out.count("is reproduced") == 1


def test_an_edited_file_is_named():
    train(chat_template="{{ a }}")
    Path("out/chat_template.jinja").write_text("{{ b }}")
    said = call("reproduce", "out", expect=1).out
    assert "These differ: chat_template.jinja." in said
    assert "chat_template.jinja has changed since it was written" in said


def test_train_points_from_a_record_to_reproduce():
    train()
    advice = call("train", "out/run.json", expect=2).err
    call(*advice.split("`")[1].split()[1:])
    assert "isotok reproduce" in advice


def test_a_missing_damaged_or_newer_record_is_refused():
    train()
    path = Path("out/run.json")
    record = json.loads(path.read_bytes())
    for content, reason in {
        "[": "is damaged",
        json.dumps(record | {"inputs": 3}): "is damaged",
        json.dumps(record | {"format_version": 99}): "newer isotok",
    }.items():
        path.write_text(content)
        assert reason in call("reproduce", "out", expect=2).err
        assert reason in call("diff", "out", "out").err
    path.unlink()
    assert "has no run.json" in call("reproduce", "out", expect=2).err


@pytest.mark.parametrize("command", ["reproduce", "audit"])
@pytest.mark.parametrize("given", ["", "@main", "@refs/convert/parquet"])
def test_a_source_on_the_hub_is_asked_for_at_the_recorded_commit(command, given, monkeypatch):
    def pin(path, commits):
        raise isotok.IsotokError(path)

    train()
    record = json.loads(Path("out/run.json").read_bytes())
    record["config"]["corpus"][0]["path"] = f"hf://datasets/org/name{given}/data/*.jsonl"
    record["inputs"][0]["revision"] = "1a" * 20
    Path("out/run.json").write_text(json.dumps(record))
    monkeypatch.setattr("isotok.storage.pin", pin)
    asked = call(command, "out", expect=1).err
    assert asked == f"error: hf://datasets/org/name@{'1a' * 20}/data/*.jsonl\n"
