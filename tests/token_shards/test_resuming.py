"""A run that was killed does only what is left, and a folder never mixes the shards of two runs."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

import isotok
from isotok.token_shards.staging import Staging
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained
from tests.token_shards.folders import documents_in, result_in, times_written, with_end

# It dies in the fourth piece, with the ids written and their file not yet in place.
KILLED = """
import os, signal, sys
from isotok.cli import main

def replace(source, destination, replace=os.replace):
    if destination.endswith("000003-0.bin"):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, destination)

os.replace = replace
main(sys.argv[1:])
"""
RECORDS = corpora.records(200)


@pytest.fixture
def command(tmp_path):
    path = corpora.write_jsonl(tmp_path / "a.jsonl", RECORDS)
    options = ["--format=megatron", "--input-per-shard=12kB", "--set=run.workers=1"]
    return ["tokenize", folder_of("gpt2", tmp_path), "--data", path, *options]


@pytest.mark.parametrize("options", [["--set=deduplicate=true"], ["--shuffle=3"]])
def test_a_killed_run_is_finished(options, command, tmp_path):
    call(*command, *options, "-o", tmp_path / "whole")
    arguments = [*command, *options, "-o", out := tmp_path / "out"]
    assert subprocess.call([sys.executable, "-c", KILLED, *arguments]) == -signal.SIGKILL
    assert result_in(out) == {}
    assert "unfinished" in call("verify", out, expect=2).err

    staged = {path.stat().st_mtime_ns for path in out.rglob("*.bin")}
    log = call(*arguments, "--set=run.workers=3").err
    assert "Kept 3 parts" in log
    assert "Hashing" not in log
    assert len(staged) == 3
    assert staged < set(times_written(out).values())
    assert result_in(out) == result_in(tmp_path / "whole")
    assert not list(out.rglob(".*"))


class Killed(BaseException):
    pass


def test_an_overwrite_may_stop_at_any_change_of_a_file(tmp_path, monkeypatch):
    """The old and the new shards have the same names and sizes."""
    path = corpora.write_jsonl(tmp_path / "a.jsonl", ["one", "two", "three"])

    def run(out, seed):
        isotok.tokenize(trained("gpt2"), path, out, format="megatron", shuffle=seed, overwrite=True)
        return result_in(out)

    def counted(real):
        def change(*arguments, **keys):
            if next(left, None) is None:
                raise Killed
            return real(*arguments, **keys)

        return change

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    old, new = run(tmp_path / "old", 0), run(tmp_path / "new", 2)
    assert old != new
    for step in range(100):
        out, left = shutil.copytree(tmp_path / "old", tmp_path / str(step)), iter(range(step))
        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            for name in ("write_bytes", "move", "delete"):
                patch.setattr(isotok.storage, name, counted(getattr(isotok.storage, name)))
            run(out, 2)
            break
        if "manifest.json" in (found := result_in(out)):
            assert found | {"blend.json": b""} in [one | {"blend.json": b""} for one in (old, new)]
        assert run(out, 2) == new
    assert 10 < step < 99


@pytest.mark.parametrize("shuffle", [[], ["--shuffle=3"]])
@pytest.mark.parametrize(
    "groups", [[], ["--set=corpus.group_by=lang", "--set=balance.temperature=2"]]
)
def test_only_lost_shards_are_written_again(shuffle, groups, command, tmp_path):
    command += [*shuffle, *groups, "--set=holdout=0.1", "-o", out := tmp_path / "out"]
    call(*command)
    whole, before = result_in(out), times_written(out)
    first, second, *_, last = (out / name for name in sorted(before))
    first.write_bytes(b"cut")
    second.with_suffix(".idx").unlink()
    last.unlink()
    (out / "blend.json").unlink()
    call(*command)
    assert result_in(out) == whole
    assert len(before.items() - times_written(out).items()) == 3


def test_what_an_emptied_folder_hides_is_not_taken_for_the_next_runs(
    command, tmp_path, monkeypatch
):
    sample = corpora.write_jsonl(tmp_path / "sample.jsonl", RECORDS[:6])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("isotok.token_shards.folder.publish", lambda *_: 1 / 0)
        isotok.tokenize(trained("gpt2"), sample, out := tmp_path / "out", format="megatron")
    (out / "run.json").unlink()
    assert list(out.glob(".resume/*/train/*.json"))
    call(*command, "-o", out)
    assert documents_in(out) == with_end(trained("gpt2"), [record["text"] for record in RECORDS])


def test_of_two_racing_runs_one_is_refused(command, tmp_path, monkeypatch):
    inside, done, encode = threading.Event(), threading.Event(), Staging.run

    def stalling(*arguments):
        inside.set()
        done.wait(60)
        encode(*arguments)

    def run(preset, **options):
        isotok.tokenize(trained(preset), command[3], tmp_path / "out", format="megatron", **options)

    monkeypatch.setattr(Staging, "run", stalling)
    (first := threading.Thread(target=run, args=["gpt2"])).start()
    assert inside.wait(60)
    with pytest.raises(isotok.ConfigError, match="Another run is writing"):
        run("llama2", overwrite=True)
    done.set()
    first.join()
    with pytest.raises(isotok.ConfigError, match="`tokenizer` was"):
        run("llama2")
    assert documents_in(tmp_path / "out") == with_end(trained("gpt2"), [r["text"] for r in RECORDS])


def test_nothing_is_deleted_before_the_new_input_is_read(command, tmp_path):
    call(*command, "-o", out := tmp_path / "out")
    before = result_in(out)
    call(*command, "-o", out, "--overwrite", "--set=corpus.field=txet", expect=2)
    assert result_in(out) == before
    assert "Tokenizing" not in call(*command, "-o", out).err


def test_no_link_leads_an_overwrite_to_another_set(command, tmp_path):
    for name in ("out", "other"):
        call(*command, "-o", tmp_path / name)
    out, other = tmp_path / "out", result_in(tmp_path / "other")
    (out / "train/more").symlink_to(tmp_path / "other/train/00-source")
    call(*command, "-o", out, "--overwrite", "--shuffle=1")
    shutil.rmtree(out / "train/00-source")
    (out / "train/more").rename(out / "train/00-source")
    assert "is a link" in call(*command, "-o", out, "--overwrite", expect=2).err
    assert result_in(tmp_path / "other") == other


@pytest.mark.parametrize(
    ("name", "fault"),
    [("blend.json", "has been edited"), ("train/01-source/shard-000000.bin", "not a file of this")],
)
def test_a_users_file_is_not_replaced(name, fault, command, tmp_path):
    call(*command, "-o", out := tmp_path / "out")
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = result_in(out)
    command += ["--data", corpora.write_jsonl(tmp_path / "b.jsonl", ["more"]), "-o", out]
    assert fault in call(*command, "--overwrite", expect=2).err
    assert result_in(out) == before
    (out / name).rename(tmp_path / "mine")
    call(*command)


def test_a_folder_with_other_content_is_never_written(command, tmp_path):
    before = result_in(tokenizer := command[1])
    assert "Give a new folder" in call(*command, "-o", tokenizer, "--overwrite", expect=2).err
    assert result_in(tokenizer) == before


def test_a_users_file_in_the_staging_folder_stays(command, tmp_path):
    (mine := tmp_path / "out/.resume/mine.txt").parent.mkdir(parents=True)
    mine.write_text("Mine.")
    call(*command, "-o", tmp_path / "out", "--set=deduplicate=true")
    assert list(mine.parent.iterdir()) == [mine]
    assert mine.read_text() == "Mine."
