"""`train`, `check`, `init` and `schema`, and what a run loads to start."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest

import isotok
from isotok.config.presets import PRESET_NAMES
from isotok.progress.lines import Logged
from isotok.progress.terminal import Bars, say
from tests.helpers import corpora, golden
from tests.helpers.command_line import call


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("data/docs.jsonl", corpora.records(60))


def test_flags_yaml_and_python_give_the_same_files():
    Path("c.yaml").write_text("corpus: data\nvocab_size: 999\npreset: gpt2\noutput: unused")
    call("train", "c.yaml", "--set", "vocab_size=400", "-o", "yaml")
    call(
        "train", "--corpus", "data/*.jsonl", "--vocab-size", 400, "--preset", "gpt2", "-o", "flags"
    )
    isotok.train("c.yaml", vocab_size=400, output="python")
    hashes = [golden.hashes_in(Path(name)) for name in ("yaml", "flags", "python")]
    assert hashes == [hashes[0]] * 3
    assert len(hashes[0]) == 3


def test_set_refines_what_a_flag_gave():
    assert " hi " in call("check", "--set", "corpus.group_by=lang", "--corpus", "data").out


def test_progress_goes_to_stderr_and_quiet_keeps_only_warnings():
    arguments = ["train", "--corpus", "data", "--vocab-size", 99999, "-o", "out"]
    arguments += ["--set", "on_shortfall=warn"]
    loud, quiet = call(*arguments), call(*arguments, "--quiet")
    assert loud.out == quiet.out == ""
    assert "Counting" in loud.err
    assert re.fullmatch(r"warning: The corpus fills only .*\n", quiet.err)


def test_a_long_stage_logs_plain_lines(capsys):
    class Watched(Logged):
        period = 0.001

    with Watched(say).stage("Counting", 4000, "B") as advance:
        advance(1000)
        while "Counting: 1.0 kB of 4.0 kB" not in capsys.readouterr().err:
            pass
    assert capsys.readouterr().err.splitlines()[-1].startswith("Counting: 1.0 kB in ")


@pytest.mark.filterwarnings("ignore:The corpus fills only")
@pytest.mark.parametrize("preset", PRESET_NAMES)
@pytest.mark.filterwarnings("ignore:`unit` is for plain text")
def test_what_init_prints_trains_with_and_without_its_comments(preset):
    text = call("init", "--preset", preset).out
    Path("plain.yaml").write_text(text, "utf-8")
    Path("full.yaml").write_text(
        re.sub(r"(?m)^( *)#(?=\w)", r"\1", text.replace("26000", "600")), "utf-8"
    )
    plain = isotok.train("plain.yaml", vocab_size=700)
    full = isotok.train("full.yaml", vocab_size=700)
    assert full.roles == plain.roles
    assert "<|reserved_15|>" in full.vocab
    assert ("<br>" in full.vocab) == (preset != "llama2")


def test_check_shows_files_splits_and_shares_and_writes_nothing():
    corpora.write_jsonl("a.jsonl", [{"text": "It's 42\n\x1b", "lang": "en"}, {"text": "да"}])
    Path("b.txt").write_text("abcdefghijklm")
    Path("c.yaml").write_text(
        "corpus: [{path: a.jsonl, name: web, weight: 3}, {path: b.txt, name: books}]\n"
        "vocab_size: 300\noutput: out"
    )
    before = sorted(Path().rglob("*"))
    lines = [" ".join(line.split()) for line in call("check", "c.yaml", "--quote").out.splitlines()]
    assert lines[:2] == ["model byte-level bpe", "vocab_size 300"]
    assert r"It | 's | · | 4 | 2 | \n | \x1b" in lines
    assert "books: 1 file, 13 B" in lines
    assert lines[-2:] == ["web - 2 13 B 3 75.0%", "books - 1 13 B 1 25.0%"]
    assert sorted(Path().rglob("*")) == before


def test_even_a_quick_check_stops_at_bad_input_past_the_start():
    Path("data/z.jsonl").write_text("{broken\n" * 200_000)
    quick = call("check", "--corpus", "data", "--quick", expect=2)
    assert "2 files" in quick.out
    assert "z.jsonl" in quick.err
    assert "z.jsonl" in call("check", "--corpus", "data", expect=2).err


def test_the_schema_is_valid_and_describes_every_key():
    schema = json.loads(call("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    for section in [schema, *schema["$defs"].values()]:
        assert all("description" in key for key in section["properties"].values())


def test_the_version_is_that_of_the_package():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert call("--version").out == f"isotok {project['project']['version']}\n"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "pydantic_core", "rich", "tokenizers"}),
        (
            "train --corpus a.txt --vocab-size 258 -o out",
            {"pyarrow", "pydantic", "ray", "huggingface_hub", "rich", "ruamel", "regex"},
        ),
    ],
)
def test_heavy_libraries_are_not_loaded_without_need(arguments, unwanted):
    Path("a.txt").write_text("some words")
    command = [sys.executable, "-X", "importtime", "-m", "isotok", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\| +(\w+)", log))
    assert "click" in imported
    assert not imported & unwanted


def test_a_stage_within_another_gets_its_own_bar(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    bars = Bars()
    with bars.stage("Sorting"), bars.stage("Reading [b]", 4000, "B") as advance:
        advance(1000)
        while "1.0 kB of 4.0 kB" not in (drawn := capsys.readouterr().err):
            pass
    assert "Sorting" in drawn
    assert "Reading [b]" in drawn
