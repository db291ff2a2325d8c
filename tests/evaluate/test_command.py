"""`isotok eval`, and the table at the end of training."""

import json

import pytest

from tests import corpora
from tests.command_line import call
from tests.trained import trained

RECORDS = corpora.records(60, seed=5)
DATA = ("--data", "docs.jsonl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("docs.jsonl", RECORDS)
    for preset in ("gpt2", "bert"):
        trained(preset).save(preset)
    return tmp_path


def found(*arguments):
    return json.loads(call("eval", *arguments, "--json").out)["tokenizers"]


def rows(table):
    return [line.split() for line in table.splitlines()]


def test_the_table_shows_the_figures_of_the_json():
    arguments = ("gpt2", "bert/tokenizer.json", *DATA, "--group-by", "lang")
    table = rows(call("eval", *arguments).out)
    for one in found(*arguments):
        for group, metrics in [*one["groups"].items(), ("(all)", one["total"])]:
            cells = [f"{metrics['tokens']:,}", f"{metrics['bytes_per_token']:.3f}"]
            assert [group, one["name"], *cells] in [row[:4] for row in table]
        assert [one["name"], one["model"], "1,200"] in [row[:3] for row in table]


def test_groups_are_sources_files_or_values(folder):
    for name in ("more/a.jsonl", "more/b.jsonl"):
        corpora.write_jsonl(name, RECORDS[:2])
    data = ("gpt2", *DATA, "--data", "more")
    assert list(found(*data)[0]["groups"]) == ["docs.jsonl", "more"]
    by_file = found(*data, "--per-file")[0]["groups"]
    assert list(by_file) == ["docs.jsonl", "more/a.jsonl", "more/b.jsonl"]
    by_language = found(*data, "--group-by", "lang")[0]["groups"]
    assert by_language["de"]["documents"] == 2 + sum(row["lang"] == "de" for row in RECORDS)


def test_a_corpus_key_goes_to_every_source():
    corpora.write_jsonl("more.jsonl", RECORDS[:2])
    (one,) = found("gpt2", *DATA, "--data", "more.jsonl", "--set", "corpus.field=lang")
    assert one["total"]["bytes"] == sum(len(row["lang"]) for row in RECORDS + RECORDS[:2])


def test_what_is_skipped_is_reported_once():
    corpora.write_jsonl("docs.jsonl", [*RECORDS, {"text": None}])
    assert call("eval", "gpt2", "bert", *DATA).err.count("Skipped 1") == 1


def test_a_name_cannot_command_the_terminal():
    corpora.write_jsonl("docs.jsonl", [{"text": "a", "lang": lang} for lang in ("\x1b[2J", "a\nb")])
    out = call("eval", "gpt2", *DATA, "--group-by", "lang").out
    assert [row[0] for row in rows(out)[1:3]] == [r"\x1b[2J", r"a\nb"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("gpt2 --min round_trip=100% --max unknown_rate=0 --max size=1200", None),
        ("gpt2 bert --min round_trip=1", "bert: round_trip is 0"),
        ("gpt2 --max size=1199", "gpt2: size is 1200, above the maximum of 1199"),
        ("gpt2 --group-by lang --max de:fertility=9", None),
        ("gpt2 --group-by lang --max *:fertility=9", "gpt2: fertility for th is"),
        ("gpt2 --group-by lang --parity en --max parity=1.5", "gpt2: parity is"),
    ],
)
def test_thresholds_set_the_exit_code(arguments, complaint):
    outcome = call("eval", *arguments.split(), *DATA, expect=1 if complaint else 0)
    assert "(all)" in outcome.out
    assert complaint in outcome.err if complaint else "error" not in outcome.err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--min bytes_per_tokens=3", "Did you mean 'bytes_per_token'"),
        ("--min fertility", "is not a threshold"),
        ("--min fertility=nan", "is not a threshold"),
        ("--max de:unused=3", "not measured by group"),
        ("--max xx:tokens=3", "no group named 'xx'. It has docs.jsonl"),
        ("--max parity=2", "needs --parity"),
        ("--parity en", "no group named 'en'"),
        ("--per-file --group-by lang", "Choose one"),
        ("--set vocab_size=3", "the keys here are"),
        ("--set corpus.feild=a", "Did you mean 'field'"),
        ("--set corpus.weight=0", "`weight: 0`"),
        ("--set corpus.sample=0.000001", "holds no text"),
        ("--data absent.txt", "absent.txt"),
        ("--html gpt2", "is a folder"),
        ("--html docs.jsonl", "exists and is not a page"),
        ("./absent", "does not exist"),
    ],
)
def test_mistakes_are_named(arguments, complaint):
    assert complaint in call("eval", "gpt2", *DATA, *arguments.split(), expect=2).err


def test_counted_words_are_not_text():
    call("count", "--corpus", "docs.jsonl", "--preset", "gpt2", "-o", "counts.parquet")
    assert "Give the text" in call("eval", "gpt2", "--data", "counts.parquet", expect=2).err


def test_the_page_is_not_read_as_data(folder):
    corpora.write_jsonl("data/docs.jsonl", RECORDS)
    pages = []
    for _ in range(2):
        call("eval", "gpt2", "--data", "data", "--html", "data/report.html")
        pages.append((folder / "data/report.html").read_bytes())
    assert pages[0] == pages[1]


def train(*settings):
    sets = [f"--set={setting}" for setting in settings]
    return call("train", "--corpus", "docs.jsonl", "-o", "out", *sets).err


def test_training_ends_with_the_table_of_what_it_held_out():
    shown = train("holdout=0.3", "vocab_size=[400, 500]", "corpus.group_by=lang")
    table = rows(shown.partition("On the held-out text:\n")[2])
    arguments = ("out/400", "out/500", *DATA, "--group-by", "lang", "--set", "holdout=0.3")
    wanted = rows(call("eval", *arguments).out.partition("\n\n")[0].replace("out/", ""))
    assert table == wanted
    assert 5 < found(*arguments)[0]["total"]["documents"] < 35


def test_an_empty_holdout_does_not_fail_the_run(folder):
    assert "set no document aside" in train("holdout=0.000001", "vocab_size=400")
    assert (folder / "out/manifest.json").exists()
