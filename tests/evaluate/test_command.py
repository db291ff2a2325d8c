"""`isotok eval`."""

import json

import pytest

from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import trained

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


def is_rounded(cell, value):
    """Whether a printed figure is the value, to the digits that it has."""
    number = cell.removesuffix("%")
    value *= 100 if cell.endswith("%") else 1
    return float(number) == round(value, len(number.partition(".")[2]))


def test_one_tokenizer_gets_a_row_of_metrics_for_each_group():
    arguments = ("gpt2", *DATA, "--group-by", "lang")
    table = {row[0]: row for row in rows(call("eval", *arguments).out.split("\n\n")[0])}
    (one,) = found(*arguments)
    for group, metrics in [*one["groups"].items(), ("(all)", one["total"])]:
        assert table[group][3] == f"{metrics['tokens']:,}"
        assert is_rounded(table[group][4], metrics["bytes_per_token"])


@pytest.mark.parametrize(
    ("options", "metrics"),
    [
        ((), ["bytes_per_token"] * 2),
        (("--baseline", "./gpt2/"), ["bytes_per_token", "change"]),
        (("--metric", "fertility"), ["fertility"] * 2),
    ],
)
def test_several_get_a_table_of_groups_by_tokenizers(options, metrics):
    corpora.write_jsonl("docs.jsonl", corpora.records(120, seed=5))  # Enough for a worst group.
    arguments = ("gpt2", "bert/tokenizer.json", *DATA, "--group-by", "lang", *options)
    summary, by_group, *_ = map(rows, call("eval", *arguments).out.split("\n\n"))
    assert by_group[1] == ["group", "text", "gpt2", "bert/tokenizer.json"]
    for column, (one, metric) in enumerate(zip(found(*arguments), metrics, strict=True)):
        assert summary[1 + column][:2] == [one["name"], f"{one['total']['tokens']:,}"]
        assert (one["worst_group"] or "-") in summary[1 + column][-3:]
        for row, figures in zip(by_group[2:], [*one["groups"].values(), one["total"]], strict=True):
            assert is_rounded(row[3 + 2 * column], figures[metric])


def test_long_names_give_way_to_numbers_over_the_columns():
    names = [letter * 60 for letter in "ab"]
    for name in names:
        trained("gpt2").save(name)
    printed = call("eval", *names, *DATA, "--group-by", "lang").out
    summary, by_group, *_ = map(rows, printed.split("\n\n"))
    assert [row[:2] for row in summary[1:]] == [["#1", names[0]], ["#2", names[1]]]
    assert by_group[1] == ["group", "text", "#1", "#2"]


def test_sizes_are_costed_at_a_width():
    table = rows(call("eval", "gpt2", *DATA, "--width", "1000").out)
    assert ["gpt2", "1,200", "+0.0%", "1.2", "M", "+0.0%", "1,200"] in table
    assert ["gpt2", "512"] in [row[:2] for row in table]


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
        ("gpt2 bert --baseline gpt2 --max change=-99%", "bert: change is"),
        ("gpt2 --group-by lang --max de:fertility=9", None),
        ("gpt2 --group-by lang --max *:fertility=9", "gpt2: fertility for th is"),
        ("gpt2 --group-by lang --parity en --max parity=1.5", "gpt2: parity is"),
    ],
)
def test_thresholds_set_the_exit_code(arguments, complaint):
    outcome = call("eval", *arguments.split(), *DATA, expect=1 if complaint else 0)
    assert "bytes/tok" in outcome.out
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
        ("--max change=2%", "needs --baseline"),
        ("--baseline gtp2", "Did you mean 'gpt2'"),
        ("--metric unused", "not measured by group"),
        ("--layers 12", "needs --width"),
        ("--width 0", "must be from 1"),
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
