"""A set takes new sources, weights and names, and says exactly what it cannot take."""

import json
import shutil

import pytest

import isotok
from isotok.corpus import planning, reading
from tests.helpers import corpora
from tests.helpers.trained import trained
from tests.token_shards.folders import documents_in, result_in, times_written, with_end

RECORDS = corpora.records(120, seed=3)
LANGUAGE = RECORDS[0]["lang"]


@pytest.fixture
def sources(tmp_path):
    """The second repeats ten documents of the first."""
    parts = {"web": RECORDS[:70], "books": RECORDS[60:]}
    return [
        {"name": name, "path": corpora.write_jsonl(tmp_path / f"{name}.jsonl", records)}
        for name, records in parts.items()
    ]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def tokenize(sources, out, **options):
    options = {"format": "megatron", "input_per_shard": "20kB"} | options
    return isotok.tokenize(trained("gpt2"), sources, out, **options)


def assert_as_fresh(sources, out, **options):
    """A fresh run to the same path gives every byte, but for run.json."""
    grown = result_in(out)
    shutil.rmtree(out)
    tokenize(sources, out, **options)
    assert grown == result_in(out)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "datatrove", "input_per_shard": None},
        {"shuffle": 1, "config": {"holdout": 0.2, "balance": {"temperature": 2}}},
        {"config": {"deduplicate": True}},
    ],
)
@pytest.mark.filterwarnings("ignore:The corpus has one group")
def test_a_set_grown_by_a_last_source_is_a_fresh_runs(options, sources, out, monkeypatch):
    monkeypatch.setattr("isotok.token_shards.options._LEAST_INPUT", 1)
    monkeypatch.setattr("isotok.token_shards.options._SHARDS_IN_SOURCE", 4)
    sources[0]["max_bytes"] = "60kB"
    tokenize(sources[:1], out, **options)
    before, opened, real = times_written(out, "*.*"), set(), reading.open_input_file
    for module in (reading, planning):
        monkeypatch.setattr(
            module, "open_input_file", lambda f, *a: opened.add(f.path) or real(f, *a)
        )
    tokenize(sources, out, **options)
    assert before.items() < times_written(out, "*.*").items()
    needed = sources if "deduplicate" in options.get("config", {}) else sources[1:]
    assert opened == {str(source["path"]) for source in needed}
    assert_as_fresh(sources, out, **options)


def test_a_new_first_source_is_deduplicated_against_the_set(sources, out):
    tokenize(sources[1:], out, config={"deduplicate": True})
    before = times_written(out)
    manifest = tokenize(sources, out, config={"deduplicate": True})
    assert before.items() < times_written(out).items()
    assert [part["folder"] for part in manifest["sources"]] == ["train/01-web", "train/00-books"]
    texts = [record["text"] for record in RECORDS]
    new = [text for text in dict.fromkeys(texts[:60]) if text not in texts[60:]]
    assert documents_in(out, source=0) == with_end(trained("gpt2"), new)


def test_new_weights_and_names_rewrite_no_ids(sources, out):
    sources[0] |= {"group_by": "lang", "balance": {"temperature": 2}}
    old = tokenize(sources, out, format="datatrove")
    assert old["tokenizer"]["name"] == str(out / "tokenizer")
    assert isotok.Tokenizer.load(out / "tokenizer").files == trained("gpt2").files
    before = times_written(out, "*.ds")
    sources[0]["balance"], sources[1]["weight"] = {"temperature": 5}, 3
    options = {"format": "datatrove", "tokenizer_name": "team/model"}
    assert tokenize(sources, out, **options)["sources"][-1]["repeats"] == 3
    sources[1]["name"] = "novels"
    assert tokenize(sources, out, **options)["sources"][-1]["name"] == "novels"
    sources[1]["name"] = "books"
    tokenize(sources, out, **options)
    assert times_written(out, "*.ds") == before
    assert_as_fresh(sources, out, **options)


def test_a_source_that_gets_weight_0_leaves_the_blend(sources, out):
    tokenize(sources, out)
    sources[1]["weight"] = 0
    tokenize(sources, out)
    assert "01-books" not in (out / "blend.json").read_text()
    assert (out / "train/01-books").exists()
    tokenize(sources, out, overwrite=True)
    assert not (out / "train/01-books").exists()
    sources[1]["weight"] = 1
    tokenize(sources, out)
    assert_as_fresh(sources, out)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({}, "edit", r"in books, \S+books.jsonl has been changed"),
        ({}, "remove", "books is no longer among the sources"),
        ({}, {"sample": 0.5}, "in books, `sample` was unset and is now '0.5'"),
        ({}, {"group_by": "lang", "weight": {LANGUAGE: 2}}, "the groups now have weights"),
        ({"group_by": "lang", "weight": {LANGUAGE: 0}}, {"weight": 1}, "had weight 0"),
        ({"group_by": "lang", "weight": {LANGUAGE: 1}}, {"weight": {LANGUAGE: 0}}, "of weight 0"),
        ({"group_by": "lang", "weight": {LANGUAGE: 1}}, {"weight": {LANGUAGE: 2}}, "now differ"),
    ],
)
def test_a_changed_source_is_named_and_alone_redone(before, after, message, sources, out):
    sources[1] |= before
    tokenize(sources, out)
    (out / "train/01-books/notes.txt").write_text("mine")
    old, times = result_in(out), times_written(out)
    if after == "edit":
        corpora.write_jsonl(sources[1]["path"], RECORDS[100:])
    elif after == "remove":
        del sources[1]
    else:
        sources[1] |= after
    with pytest.raises(isotok.ConfigError, match=message):
        tokenize(sources, out)
    assert result_in(out) == old
    tokenize(sources, out, overwrite=True)
    kept = times.items() & times_written(out).items()
    assert {name for name, _ in kept} == {name for name in times if "00-web" in name}
    (out / "train/01-books/notes.txt").unlink()
    assert_as_fresh(sources, out)


def test_a_change_reaches_the_sources_that_were_deduplicated_against_it(sources, out):
    tokenize(sources, out, config={"deduplicate": True})
    corpora.write_jsonl(sources[0]["path"], RECORDS[:60])
    with pytest.raises(isotok.ConfigError, match=r"in web, .*; in books, the copies to drop"):
        tokenize(sources, out, config={"deduplicate": True})
    tokenize(sources, out, config={"deduplicate": True}, overwrite=True)
    assert_as_fresh(sources, out, config={"deduplicate": True})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "llmc"}, "`format` was 'megatron' and is now 'llmc'"),
        ({"config": {"holdout": 0.2}}, "`holdout` was unset and is now 0.2"),
        ({"shuffle": 0}, "`shuffle` was unset and is now 0"),
    ],
)
def test_a_changed_option_is_named(change, message, sources, out):
    tokenize(sources, out)
    with pytest.raises(isotok.ConfigError, match=message):
        tokenize(sources, out, **change)
    tokenize(sources, out, overwrite=True, **change)
    assert_as_fresh(sources, out, **change)


def test_data_in_memory_is_never_taken_for_the_same(out):
    tokenize(iter(["one text"]), out)
    with pytest.raises(isotok.ConfigError, match="the data is in memory"):
        tokenize(iter(["another"]), out)


def test_a_set_that_was_moved_gets_its_new_path(sources, out, tmp_path):
    tokenize(sources, tmp_path / "first")
    before = times_written((tmp_path / "first").rename(out))
    tokenize(sources, out)
    assert times_written(out) == before
    assert json.loads((out / "blend.json").read_text())["train"][1].startswith(f"{out}/train/")
