"""A mistake gets one line with its place, exit code 2, and costs no earlier result."""

import os
import signal
import sys
from pathlib import Path

import pytest

from isotok import storage, training
from tests.helpers import corpora
from tests.helpers.command_line import call, spawn

SOUND = "corpus: a.txt\nvocab_size: 300\noutput: out\n"


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("".join(corpora.documents(20)), "utf-8")
    Path("bad.txt").write_bytes(b"ab\nc\xffd\n")
    Path("empty.txt").touch()
    Path("c.yaml").write_text(SOUND)
    call("train", "c.yaml")
    return everything_in("out")


@pytest.mark.parametrize("command", ["train", "check"])
@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SOUND.replace("a.txt", "missing.txt"), "missing.txt"),
        (SOUND.replace("a.txt", "'*.jsonl'"), "*.jsonl"),
        (SOUND.replace("a.txt", "bad.txt"), "bad.txt, line 2"),
        (SOUND.replace("a.txt", "empty.txt"), "empty"),
        (SOUND.replace("300", "200"), "line 2: vocab_size 200 is too small"),
        (SOUND.replace("out\n", "a.txt\n"), "a.txt is a file"),
        (SOUND.replace("out\n", "a.txt/out\n"), "Cannot write to"),
        (SOUND + "min_frequncy: 2", "line 4: Unknown key 'min_frequncy'"),
        (SOUND + "like: ./nowhere", "line 4"),
        (SOUND + "export: sentencepiece", "Cannot export"),
    ],
)
def test_a_bad_config_or_input(earlier, command, config, message):
    Path("c.yaml").write_text(config)
    last_line = call(command, "c.yaml", expect=2).err.splitlines()[-1]
    assert last_line.startswith("error: ")
    assert message in last_line
    assert everything_in("out") == earlier


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train", "Name a config file"),
        ("train missing.yaml", "Cannot read missing.yaml"),
        ("train a.txt", "a.txt"),
        ("train --corpus a.txt -o out", "vocab_size is required"),
        ("train --corpus a.txt --vocab-size 300", "give -o DIR"),
        ("train c.yaml --vocab-size 32k", "--vocab-size: vocab_size: 32k is ambiguous"),
        ("train --corpus a.txt bad.txt empty.txt --vocab-size 300 -o out", "quote"),
        ("train c.yaml --set vocab_size=9999 --set on_shortfall=error", "fills only"),
        ("train c.yaml --presett bert", "--preset"),
        ("init --preset lama3", "Did you mean 'llama3'"),
        ("init -o c.yaml", "c.yaml exists"),
    ],
)
def test_a_bad_command(earlier, arguments, message):
    assert message in call(*arguments.split(), expect=2).err
    assert everything_in("out") == earlier


def test_the_process_ends_with_the_code_and_no_traceback(earlier):
    outcome = spawn("train", "c.yaml", "--corpus", "bad.txt", "-q", expect=2)
    assert (outcome.out, len(outcome.err.splitlines())) == ("", 1)


def test_sigterm_is_an_orderly_failure(earlier, monkeypatch):
    monkeypatch.setattr(training, "build_folders", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    assert "Interrupted" in call("train", "c.yaml", "--vocab-size", 280, expect=1).err
    assert everything_in("out") == earlier


@pytest.mark.parametrize("operation", ["write_bytes", "move"])
def test_a_disk_that_fails_at_any_step_keeps_the_earlier_result(earlier, monkeypatch, operation):
    real, calls_left = getattr(storage, operation), []

    def failing_once(*arguments):
        if calls_left and calls_left.pop():
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(storage, operation, failing_once)
    for successes in range(1, 9) if operation == "write_bytes" else range(4):
        calls_left[:] = [True] + [False] * successes
        assert "No space left" in call("train", "c.yaml", "--vocab-size", 280, expect=1).err
        assert everything_in("out") == earlier


def test_a_library_that_only_some_inputs_need_is_named_when_it_is_missing(earlier, monkeypatch):
    """A node that was sent isotok has only the libraries that somebody installed there."""
    monkeypatch.setitem(sys.modules, "fsspec", None)
    error = call("train", "c.yaml", "--corpus", "memory://absent/a.txt", expect=1).err
    assert "The module fsspec is missing" in error
    assert everything_in("out") == earlier
