"""A run that was killed does only what is left, and a folder never mixes the shards of two runs."""

import signal
import subprocess
import sys

import pytest

from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of
from tests.token_shards.folders import result_in

# It dies in the fourth shard, with the ids written and their file not yet in place.
KILLED = """
import os, signal, sys
from isotok.cli import main

def replace(source, destination, replace=os.replace):
    if destination.endswith("shard-000003.bin"):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, destination)

os.replace = replace
main(sys.argv[1:])
"""


@pytest.fixture
def command(tmp_path):
    path = corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(200))
    options = ["--format=megatron", "--input-per-shard=20kB", "--set=run.workers=1"]
    return ["tokenize", folder_of("gpt2", tmp_path), "--data", path, *options]


def times_written(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.rglob("*.bin")}


@pytest.mark.parametrize("options", [["--set=deduplicate=true"], ["--shuffle=3"]])
def test_a_killed_run_is_finished(options, command, tmp_path):
    call(*command, *options, "-o", tmp_path / "whole")
    whole, out = result_in(tmp_path / "whole"), tmp_path / "out"
    arguments = [*command, *options, "-o", out]
    assert subprocess.call([sys.executable, "-c", KILLED, *arguments]) == -signal.SIGKILL

    visible = {name: data for name, data in result_in(out).items() if "/." not in name}
    assert len(visible) == 6 < len(result_in(out))
    assert visible.items() < whole.items()
    before = times_written(out)
    log = call(*arguments, "--set=run.workers=3").err
    assert "Kept 3 of" in log
    assert "Hashing" not in log
    assert before.items() < times_written(out).items()
    assert result_in(out) == whole


@pytest.mark.parametrize("options", [[], ["--shuffle=3"]])
def test_only_lost_shards_are_written_again(options, command, tmp_path):
    call(*command, *options, "-o", out := tmp_path / "out")
    whole, before = result_in(out), times_written(out)
    next(out.rglob("shard-000000.bin")).write_bytes(b"cut")
    next(out.rglob("shard-000001.idx")).unlink()
    next(out.rglob("shard-000002.json")).write_text('{"version": 1, "sha')
    call(*command, *options, "-o", out)
    assert result_in(out) == whole
    assert len(before.items() - times_written(out).items()) == 3


@pytest.mark.parametrize("change", ["--dtype=int32", "--set=holdout=0.5", "--shuffle=0", ""])
def test_another_runs_shards_are_replaced_only_when_asked(change, command, tmp_path):
    call(*command, "-o", out := tmp_path / "out")
    (out / "train/notes.txt").write_text("mine")
    before = result_in(out)
    if not change:
        corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(50))
    command += change.split()
    assert "--overwrite" in call(*command, "-o", out, expect=2).err
    assert result_in(out) == before
    call(*command, "-o", out, "--overwrite")
    call(*command, "-o", tmp_path / "new")
    assert result_in(out) == result_in(tmp_path / "new") | {"train/notes.txt": b"mine"}


def test_a_folder_with_other_content_is_never_written(command, tmp_path):
    before = result_in(tokenizer := command[1])
    assert "Give a new folder" in call(*command, "-o", tokenizer, "--overwrite", expect=2).err
    assert result_in(tokenizer) == before
