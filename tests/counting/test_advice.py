"""What counting tells the user about a config."""

import re

import pytest

import isotok
from tests.counting.runs import counted
from tests.helpers import corpora
from tests.helpers.command_line import call


@pytest.fixture
def data(tmp_path):
    return corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(40))


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("corpus.unit=line", "`unit` is for plain text"),
        ("corpus.delimiter=;", "`delimiter` is for CSV"),
        ("corpus.quoting=false", "`quoting` is for CSV"),
        ("balance.temperature=3", "`balance` has nothing to even out"),
    ],
)
def test_an_option_without_effect_gets_a_warning(setting, warning, data, tmp_path):
    command = ("count", "--corpus", data, "-o", tmp_path / "counts.parquet")
    assert warning not in call(*command).err
    assert warning in call(*command, "--set", setting).err


@pytest.mark.parametrize("is_mixed", [False, True])
def test_saved_counts_come_with_what_to_change(is_mixed, data, tmp_path):
    source = {"path": data, "weight": 1 + is_mixed}
    with pytest.raises(isotok.ConfigError, match="give that as the corpus") as refusal:
        keys = {"vocab_size": 300, "min_word_count": 10**9, "output": tmp_path / "out"}
        isotok.train(keys, corpus=[source], deduplicate=is_mixed)
    for advice in ("Remove `deduplicate`", "holds no weights"):
        assert (advice in str(refusal.value)) == is_mixed


def saved_in(message):
    return re.search(r"saved as (\S+saved-counts-\w+\.parquet)", message)[1]


@pytest.mark.parametrize("failure", [MemoryError, isotok.InputError])
def test_counts_are_saved_whatever_stops_learning(failure, data, tmp_path, monkeypatch, recwarn):
    def fail(*_):
        raise failure("Stopped.")

    keys = {"vocab_size": 400, "output": tmp_path / "out"}
    with monkeypatch.context() as patch, pytest.raises(failure) as raised:
        patch.setattr("isotok.models.learn", fail)
        isotok.train(keys, corpus=data)
    saved = saved_in(" ".join([str(raised.value), *(str(one.message) for one in recwarn)]))
    assert not (tmp_path / "out").exists()
    expected = isotok.train(corpus=data, vocab_size=400)
    assert isotok.train(keys, corpus=saved).fingerprint == expected.fingerprint


def test_a_misspelt_parity_group_is_named_by_check_and_costs_no_counts(data, tmp_path):
    options = ("--vocab-size=400", "--set=corpus.group_by=lang")
    wrong, right = "--set=parity.ratios.enn=2", "--set=parity.ratios.en=2"
    assert "no group 'enn'" in call("check", "--corpus", data, *options, wrong, expect=2).err
    failed = call("train", "--corpus", data, *options, wrong, "-o", tmp_path / "a", expect=2)
    saved = saved_in(failed.err)
    call("train", "--corpus", saved, options[0], right, "-o", tmp_path / "a")
    call("train", "--corpus", data, *options, right, "-o", tmp_path / "b")
    assert len({(tmp_path / name / "tokenizer.json").read_bytes() for name in "ab"}) == 1


def test_the_record_has_the_sizes_of_both_files_and_text(data):
    with counted(data) as (counts, dataset):
        (entry,) = dataset.describe(counts.reports, counts.mixture)["inputs"]
    assert entry["stored_bytes"] == data.stat().st_size
    assert entry["bytes"] == sum(len(row["text"].encode()) for row in corpora.records(40))
