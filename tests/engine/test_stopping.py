"""Whole processes that are killed, interrupted, or run out of disk."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cluster.nodes import family, has_ended, wait_until
from tests.counting.runs import write_words
from tests.helpers.command_line import call, spawn

KILLED_AFTER_THREE_CHECKPOINTS = """
import os, signal
from isotok.counting.checkpoint_files import CountsCheckpoint

def write(self, write=CountsCheckpoint.write, written=[]):
    written.append(write(self))
    if len(written) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

CountsCheckpoint.write = write
"""
KILLED_BEFORE_THE_MANIFEST = """
import os, signal
from isotok import storage

def move(source, destination, move=storage.move):
    if source.endswith("manifest.json"):
        os.kill(os.getpid(), signal.SIGKILL)
    move(source, destination)

storage.move = move
"""
# The limit makes a write fail part of the way through, as a full disk does.
SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9_000, 9_000))"
# Only a signal can end these tasks.
ENDLESS = """
import itertools, pathlib
from isotok.counting import dataflow

def endless(layout, reader, shards, count=dataflow.count_shards):
    def again():
        for shard in itertools.cycle(shards):
            yield shard
            pathlib.Path({mark!r}).touch()
    return count(layout, reader, again())

dataflow.count_shards = endless
"""


@pytest.fixture
def config(tmp_path):
    write_words(tmp_path / "data", words=1500)
    keys = {"corpus": "data", "vocab_size": 1000, "output": "out", "run": {"shard_size": "40KB"}}
    (tmp_path / "config.yaml").write_text(json.dumps(keys))
    return tmp_path / "config.yaml"


def start(preamble, *arguments, **options):
    script = f"{preamble}\nimport sys, isotok.cli\nsys.exit(isotok.cli.main())"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_finished_counting_survives_kill_9(config, tmp_path):
    options = [f"--set=run.work_dir={tmp_path / 'work'}", "--set=run.workers=1"]
    with start(KILLED_AFTER_THREE_CHECKPOINTS, "train", config, *options) as process:
        assert process.wait() == -signal.SIGKILL
    assert re.search("Reusing the counts of [3-6] of 8", call("train", config, *options).err)
    call("train", config, "-o", tmp_path / "fresh")
    assert (
        contents(tmp_path / "out")["manifest.json"]
        == (contents(tmp_path / "fresh")["manifest.json"])
    )


@pytest.mark.parametrize("sizes", ["900", "[800, 900]"])
def test_a_rerun_replaces_what_a_run_killed_while_writing_left(config, tmp_path, sizes):
    arguments = ["train", config, f"--set=vocab_size={sizes}"]
    with start(KILLED_BEFORE_THE_MANIFEST, *arguments) as process:
        assert process.wait() == -signal.SIGKILL
    left = min(tmp_path.glob("out/**/tokenizer.json"))
    written = left.read_bytes()
    assert list(tmp_path.glob("out/.isotok-*"))
    call(*arguments)
    assert left.read_bytes() == written
    assert left.with_name("manifest.json").exists()
    assert not [path for path in tmp_path.glob("out/**/*") if path.is_symlink()]
    assert not list(tmp_path.glob("out/.isotok-*"))


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("vocab_size=900", "Cannot write to"),
        ("run.work_dir=work", "Cannot use the work directory"),
        ("run.memory=100KB", "Cannot spill to"),
    ],
)
def test_a_full_disk_is_named_and_the_earlier_result_stays(config, tmp_path, option, cause):
    call("train", config)
    before = contents(tmp_path / "out")
    process = start(SMALL_DISK, "train", config, "-q", "--set", option, cwd=tmp_path)
    (line,) = process.communicate()[1].splitlines()
    assert (process.returncode, line.startswith(f"error: {cause}")) == (1, True), line
    assert contents(tmp_path / "out") == before
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize(
    ("executor", "number"),
    [
        ("local", signal.SIGINT),
        ("local", signal.SIGTERM),
        pytest.param("ray", signal.SIGINT, marks=pytest.mark.cluster),
        pytest.param("ray", signal.SIGTERM, marks=pytest.mark.cluster),
        pytest.param("ray", signal.SIGKILL, marks=pytest.mark.cluster),
    ],
)
def test_a_signal_leaves_nothing_running(config, tmp_path, executor, number):
    mark = tmp_path / "counting"
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        process = start(
            ENDLESS.format(mark=str(mark)),
            *["train", config, "-q", f"--set=run={{executor: {executor}, workers: 1}}"],
            env=os.environ | {"TMPDIR": scratch},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            wait_until(lambda: mark.exists() or process.poll() is not None, "counting")
            started = family(process.pid)
            # A terminal signals the whole group, and a scheduler or the kernel one process.
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
        wait_until(lambda: all(map(has_ended, started)), "its processes to end")
        if number != signal.SIGKILL:
            assert (process.returncode, said) == (1, "error: Interrupted.\n")
        else:
            assert len(list(Path(scratch).glob("isotok-*"))) == 2
            again = ["train", config, "--set=run={executor: ray, workers: 1}", "-o", tmp_path / "b"]
            spawn(*again, env={"TMPDIR": scratch})
        assert not list(Path(scratch).iterdir())
    assert not (tmp_path / "out").exists()
