"""Each command's `--help`, and the messages for a command line that is nearly right."""

import re
import shlex
from pathlib import Path

import pytest

from isotok.cli.commands import make_app
from isotok.config.presets import PRESET_NAMES
from tests.helpers import corpora
from tests.helpers.command_line import call


def commands_of(group, prefix=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, (name,))
        elif not command.hidden:
            yield " ".join([*prefix, name]), command


COMMANDS = dict(commands_of(make_app()))
ON_A_CLUSTER = [name for name in COMMANDS if name.startswith(("submit", "jobs"))]


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_sample_data(tmp_path / "data")


def examples_of(name):
    """The arguments of each example that `--help` prints, without a redirection."""
    shown = call(*name.split(), "--help").out.partition("\nExample:\n")[2]
    lines = [line.partition(" > ")[0] for line in shown.replace("\\\n", "").splitlines()]
    assert lines
    assert all(line.startswith(f"  isotok {name}") for line in lines)
    return [shlex.split(line)[1:] for line in lines]


def test_the_examples_run_in_the_order_of_the_commands():
    Path("config.yaml").write_text(
        "{corpus: data, vocab_size: 900, reserved_tokens: 1, output: out}"
    )
    call("train", "config.yaml", "-o", "other")
    for name in COMMANDS:
        for arguments in examples_of(name) if name not in ON_A_CLUSTER else ():
            call(*arguments)


@pytest.mark.parametrize("name", ON_A_CLUSTER)
def test_the_examples_for_a_cluster_parse(name):
    for arguments in examples_of(name):
        given = arguments[len(name.split()) :]
        assert any(COMMANDS[name].make_context(name, given).params.values())


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_explains_each_parameter_and_shows_no_python_type(name):
    assert not re.search(r"\[\[|[{}]|<(str|int|list|path)", call(*name.split(), "--help").out)
    assert all(getattr(each, "description", None) or each.help for each in COMMANDS[name].params)


@pytest.mark.parametrize("group", [[], ["jobs"]])
def test_no_summary_is_cut_short(group):
    assert "..." not in call(*group, "--help").out.partition("Commands:")[2]


def test_the_help_lists_the_presets():
    (flag,) = (each for each in COMMANDS["train"].params if each.name == "preset")
    listed = flag.help.partition(": ")[2].replace(" (the default)", "").rstrip(".")
    assert tuple(re.split(", | or ", listed)) == PRESET_NAMES


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_that_reads_text_takes_both_flags(name):
    flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
    assert ("--corpus" in flags) == ("--data" in flags)


def test_either_flag_names_the_text():
    call("train", "--data", "data", "--vocab-size", 300, "-o", "out")
    assert call("eval", "out", "--corpus", "data").out == call("eval", "out", "--data", "data").out


@pytest.mark.parametrize("path", ["data", "data/docs.jsonl", "prose.txt"])
def test_text_in_place_of_a_config_is_named(path):
    Path("prose.txt").write_text("One: two\nthree\u00a0four\nfive", "utf-8")
    assert call("train", path, expect=2).err.endswith(f"give --corpus {path}.\n")


def test_a_broken_config_of_any_name_keeps_its_line():
    Path("config.txt").write_text("corpus: data\nvocab_size: [")
    assert "config.txt, line 2" in call("train", "config.txt", expect=2).err


def test_submit_takes_the_flags_that_it_advises():
    assert "give --corpus" in call("submit", expect=2).err
    assert "give -o DIR" in call("submit", "--corpus", "data", "--vocab-size", 300, expect=2).err


def test_an_unquoted_token_gets_one_message():
    said = call("train", "--corpus", "data", "--set", "special_tokens=[[UNK]]", expect=2).err
    advice = '[UNK] is read as a list. Put a token in quotes: "[UNK]".'
    assert said == f"error: --set special_tokens=[[UNK]]: {advice}\n"


def test_diff_does_not_blame_the_split_for_other_special_tokens():
    flags = ["--corpus", "data", "--vocab-size", 300]
    call("train", *flags, "-o", "a")
    call("train", *flags, "-o", "b", "--set", 'special_tokens=["<a>", "<b>"]')
    call("train", *flags, "-o", "c", "--preset", "gpt2")
    assert "Their special tokens differ" in call("diff", "a", "b", expect=1).out
    assert "They split text differently" in call("diff", "a", "c", expect=1).out
