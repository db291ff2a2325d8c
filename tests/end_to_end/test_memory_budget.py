"""A command whose tokens or table shards exceed `run.memory` stops, with advice that works."""

import re

import pytest

from tests.helpers import corpora
from tests.helpers.command_line import call

SMALL = "--set=run.memory=1MB"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budget")
    corpora.write_jsonl(folder / "a.jsonl", corpora.records(60))
    (folder / "damaged.jsonl").write_text('{"text": "a"}\n{"text": \n')
    call("train", "--corpus", folder / "a.jsonl", "--vocab-size=500", "-o", folder / "base")
    return folder


@pytest.mark.parametrize(
    ("purpose", "command"),
    [
        ("eval", "eval ./base --data"),
        ("audit", "audit ./base --data"),
        ("diff", "diff ./base ./base --data"),
        ("prune", "prune ./base --to=400 -o pruned --data"),
        ("tokenize", "tokenize ./base --format=megatron -o shards --data"),
        ("extend", "train --set=extend.base=./base --set=extend.add=9 -o longer --corpus"),
        ("min_documents", "train --vocab-size=300 --set=min_documents=2 -o common --corpus"),
        ("min_documents", "check --vocab-size=300 --set=min_documents=2 --corpus"),
        ("holdout", "train --vocab-size=300 --set=holdout=0.2 -o held --corpus"),
    ],
)
def test_tokens_that_do_not_fit_stop_a_command_before_it_reads(
    folder, monkeypatch, purpose, command
):
    monkeypatch.chdir(folder)
    said = " ".join(call(*command.split(), "damaged.jsonl", SMALL, expect=2).err.split())
    assert f"`{purpose}` with" in said
    assert "max_distinct_words" not in said
    enough = re.search(r"Set run\.memory to (\d+MB)", said)[1]
    call(*command.split(), "a.jsonl", f"--set=run.memory={enough}")


def test_too_many_table_shards_are_named_as_the_cause(folder, tmp_path):
    options = "--corpus", folder / "a.jsonl", "--vocab-size=300", "--set=run.memory=250MB"
    many = "--set=run.learn_shards=256"
    for said in (
        call("check", *options, many),
        call("train", *options, many, "-o", tmp_path, expect=2),
    ):
        assert "Remove run.learn_shards" in " ".join(said.err.split())
    call("train", *options, "-o", tmp_path)


def test_a_vocabulary_over_the_budget_is_not_advised_a_sample(folder, tmp_path):
    options = "train", "--corpus", folder / "a.jsonl", "--set=run.memory=2MB", "-o", tmp_path
    assert "Lower vocab_size" in " ".join(call(*options, "--vocab-size=1500", expect=2).err.split())
    call(*options, "--vocab-size=300")
