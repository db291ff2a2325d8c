"""The end of a training run with `holdout`."""

import errno
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from isotok.dataset import Dataset
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.golden import hashes_in

RECORDS = corpora.records(60, seed=5)
BY_LANGUAGE = ("holdout=0.3", "vocab_size=[400, 450, 500]", "corpus.group_by=lang")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("data/docs.jsonl", RECORDS)


def train(*settings, expect=0):
    sets = [f"--set={setting}" for setting in settings]
    return call("train", "--corpus", "data", "-o", "out", *sets, expect=expect).err


def saved(folder="out"):
    return json.loads(Path(folder, "run.json").read_text())["holdout"]


@pytest.mark.parametrize("weights", [(), ("--set=corpus.weight={de: 3, ru: 0.5, code: 0}",)])
def test_it_shows_and_saves_what_eval_finds(weights):
    shown = train(*BY_LANGUAGE, *(weight.removeprefix("--set=") for weight in weights))
    arguments = ("eval", "out/400", "out/450", "out/500", "--baseline=out/400", "--data=data")
    arguments += ("--group-by=lang", "--set=holdout=0.3", *weights)
    wanted = call(*arguments).out.replace("out/", "").split("\n\n")[:2]
    words = " ".join(wanted).split()
    assert shown.partition("On the held-out text:")[2].split()[: len(words)] == words
    report = json.loads(call(*arguments, "--json").out)
    for one, figures in zip(report["tokenizers"], saved()["sizes"].values(), strict=True):
        assert figures == {key: one[key] for key in ("total", "groups", "worst_group")}
    assert saved("out/450") == saved()
    assert 5 < sum(group["documents"] for group in one["groups"].values()) < 35


def test_all_sizes_and_the_file_take_one_pass(monkeypatch):
    stages, scan = [], Dataset.scan
    monkeypatch.setattr(Dataset, "scan", lambda *a, **k: stages.append(a[2]) or scan(*a, **k))
    train(*BY_LANGUAGE, "balance.temperature=3", "run.holdout_file=held.jsonl")
    assert stages == ["Counting", "Evaluating"]


def test_the_file_holds_what_training_did_not_see():
    train(*BY_LANGUAGE)
    hashes = hashes_in(Path("out"))
    for _ in range(2):  # It lies among the corpus, and is neither read nor refused the next time.
        train(*BY_LANGUAGE, "run.holdout_file=data/held.jsonl", "run.shard_size=2000")
        assert hashes_in(Path("out")) == hashes
    held = [json.loads(line) for line in Path("data/held.jsonl").read_bytes().splitlines()]
    groups = saved()["sizes"]["400"]["groups"]
    assert Counter(row["group"] for row in held) == {g: groups[g]["documents"] for g in groups}

    Path("data/held.jsonl").unlink()
    texts = {row["text"] for row in held}
    corpora.write_jsonl("data/docs.jsonl", [row for row in RECORDS if row["text"] not in texts])
    train(*BY_LANGUAGE[1:])
    assert hashes_in(Path("out")) == hashes


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (("holdout=0.3", "run.holdout_file=data/docs.jsonl"), "holds other data"),
        (("holdout=0.3", "run.holdout_file=held.parquet"), "must end in .jsonl"),
        (("run.holdout_file=held.jsonl",), "without `holdout`"),
    ],
)
def test_a_bad_file_is_refused_before_training(settings, complaint):
    assert complaint in train("vocab_size=400", *settings, expect=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("edit", [lambda rows: rows[:-1], lambda rows: [*rows, rows[0]]])
def test_an_edited_file_is_not_replaced(edit):
    settings = "vocab_size=400", "holdout=0.3", "run.holdout_file=held.jsonl"
    train(*settings)
    edited = b"".join(edit(Path("held.jsonl").read_bytes().splitlines(keepends=True)))
    Path("held.jsonl").write_bytes(edited)
    assert "changed since" in train(*settings, expect=2)
    assert Path("held.jsonl").read_bytes() == edited


def test_a_file_that_cannot_be_written_is_refused_before_training():
    settings = "vocab_size=400", "holdout=0.3", "run.holdout_file=data/docs.jsonl/held.jsonl"
    assert "Cannot write to" in train(*settings, expect=2)
    assert not Path("out").exists()


def test_a_full_disk_fails_the_run_but_keeps_the_tokenizer_and_the_earlier_file(monkeypatch):
    settings = "vocab_size=400", "holdout=0.3", "run.holdout_file=held.jsonl"
    train(*settings)
    earlier, replace = Path("held.jsonl").read_bytes(), os.replace

    def replace_unless_held(source, destination):
        if str(destination).endswith("held.jsonl"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_unless_held)
        said = train(*settings, "vocab_size=410", "holdout=0.2", expect=1)
    assert "was not evaluated or written" in said and "No space left" in said
    assert (
        call("encode", "out", "a").out
        and '"vocab_size": 410' in Path("out/manifest.json").read_text()
    )
    assert Path("held.jsonl").read_bytes() == earlier
    train(*settings)


def test_an_empty_holdout_does_not_fail_the_run():
    assert "set no document aside" in train("holdout=0.000001", "vocab_size=400")
    assert Path("out/manifest.json").exists()
    assert saved() is None
