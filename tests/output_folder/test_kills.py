"""Publishing on disk, under SIGKILL at every file operation and beside other runs."""

import errno
import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import isotok
from isotok import storage
from isotok.output_folder import locking, publish
from isotok.output_folder.publishing import check_output
from tests.output_folder.kills import (
    USERS_FILES,
    in_sizes,
    is_whole_or_unloadable,
    loaded,
    results,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

SLOW = pytest.mark.cluster  # These run with the other tests of faults.
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "fcntl.flock"}


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    results()
    monkeypatch.setattr(os, "fsync", lambda file: None)  # A killed process loses no written data.
    monkeypatch.setattr("isotok.tokenizer_file.load_check.refusal", lambda content: None)


def refuse(number):
    def call(*arguments):
        raise OSError(number, os.strerror(number))

    return call


def fork(action):
    if child := os.fork():
        return child
    try:
        action()
        os._exit(0)
    finally:
        os._exit(1)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def is_killed_at(point, action, *arguments):
    """Run the action in a process that gets SIGKILL just before that change to the disk."""
    changes = itertools.count()

    def on_event(event, details):
        is_change = event in CHANGES or (event == "open" and details[2] & os.O_CREAT)
        is_idle = event == "os.mkdir" and os.path.isdir(details[0])
        if is_change and not is_idle and next(changes) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    code = wait(fork(lambda: (sys.addaudithook(on_event), action(*arguments))))
    assert code in (0, -signal.SIGKILL)
    return code != 0


def fresh(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in (files | USERS_FILES).items():
        storage.write_bytes(f"{folder}/{name}", content)


def seen(folder):
    """The result's files, as any program finds them."""
    names = (path.relative_to(folder).as_posix() for path in Path(folder).rglob("*"))
    found = {n: Path(folder, n) for n in names if not n.startswith(".")}
    files = {name: path.read_bytes() for name, path in found.items() if path.is_file()}
    assert {name: files.pop(name) for name in USERS_FILES} == USERS_FILES
    return files


def assert_tidy(folder):
    paths = list(Path(folder).rglob("*"))
    assert [p for p in paths if p.name.startswith(".")] == []
    assert all(any(path.iterdir()) for path in paths if path.is_dir())


@pytest.mark.parametrize(
    "case", ["again", *(pytest.param(c, marks=SLOW) for c in ("first", "sizes"))]
)
def test_a_kill_at_any_point_leaves_no_mix_and_loses_no_result(tmp_path, case):
    old, new = results()
    old, new = {"first": ({}, new), "again": (old, new), "sizes": (old, in_sizes(new))}[case]
    out, outcomes = str(tmp_path / "out"), []
    for point in itertools.count():
        fresh(out, old)
        if not is_killed_at(point, publish, new, out):
            break
        found = seen(out)
        if case == "again":
            assert is_whole_or_unloadable(found)
            meanwhile = loaded(out)
        check_output(new, out)
        outcomes.append([old, new].index(seen(out)))
        assert found.items() <= old.items() or found.items() <= new.items()
        assert case != "again" or meanwhile in (seen(out), found)
        assert_tidy(out)
    assert outcomes == sorted(outcomes)
    assert outcomes.count(0) > 20
    assert outcomes.count(1) >= 5  # After the commit, only the staging folder is left to delete.
    assert seen(out) == new
    assert_tidy(out)


@SLOW
def test_a_kill_during_recovery_loses_nothing_either(tmp_path):
    (old, new), out = results(), str(tmp_path / "out")
    gaps = []
    for point in itertools.count():
        fresh(out, old)
        if not is_killed_at(point, publish, new, out):
            break
        gaps += [point] * ("tokenizer.json" not in seen(out))
    for point in itertools.count():
        fresh(out, old)
        assert is_killed_at(gaps[-1], publish, new, out)
        if not is_killed_at(point, check_output, new, out):
            break
        assert is_whole_or_unloadable(seen(out))
        assert loaded(out) == old
    assert seen(out) == old


def test_a_full_disk_at_any_move_keeps_a_whole_result(tmp_path, monkeypatch):
    (old, new), out, replace = results(), str(tmp_path / "out"), os.replace
    failures = 0
    for point in range(30):
        fresh(out, old)
        calls = iter([*[replace] * point, refuse(errno.ENOSPC)])
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", lambda *paths, calls=calls: next(calls, replace)(*paths))
            try:
                publish(new, out)
                assert seen(out) == new
            except isotok.IsotokError:
                failures += 1
                assert seen(out) == old
    assert 10 < failures < 30


@pytest.mark.parametrize("has_locks", [True, False])
def test_racing_runs_leave_one_result_whole(tmp_path, monkeypatch, has_locks):
    if not has_locks:
        monkeypatch.setattr("fcntl.flock", refuse(errno.ENOSYS))
        monkeypatch.setattr(locking, "LEASE_SECONDS", 10)
    out = str(tmp_path / "out")
    fresh(out, results()[0])
    for _ in range(2):
        runs = [fork(lambda f=f: [publish(f, out) for _ in range(5)]) for f in results() * 2]
        assert list(map(wait, runs)) == [0] * 4
        assert seen(out) in results()
        assert_tidy(out)


def test_staging_that_the_first_release_left_goes_too(tmp_path):
    (old, new), out = results(), str(tmp_path / "out")
    fresh(out, old | {".isotok-0123456789abcdef/tokenizer.json": b"{}"})
    publish(new, out)
    assert_tidy(out)


def test_a_folder_of_links_that_a_killed_release_left_is_refused_and_still_loads(tmp_path):
    (old, new), staging = results(), tmp_path / ".isotok-0123456789abcdef"
    plan = {"version": 1, "links": True, "names": sorted(old | new), "old": sorted(old)}
    fresh(tmp_path, {f"{staging.name}/new/{name}": content for name, content in new.items()})
    (staging / "plan.json").write_text(json.dumps(plan))
    (staging / "current").symlink_to("new")
    for name in new:
        (tmp_path / name).symlink_to(f"{staging.name}/current/{name}")
    with pytest.raises(isotok.IsotokError, match="another release"):
        publish(old, str(tmp_path))
    assert seen(tmp_path) == loaded(tmp_path) == new


def test_saving_another_tokenizer_takes_the_record_away_but_saving_the_same_does_not(tmp_path):
    old, new = results()
    fresh(tmp_path, old)
    isotok.Tokenizer.load(tmp_path).save(tmp_path)
    assert seen(tmp_path) == old
    isotok.Tokenizer.from_files(new).save(tmp_path)
    assert seen(tmp_path).keys() == new.keys() - {"run.json"}


@pytest.mark.parametrize("name", ["tokenizer_config.json", "chat_template.jinja", "manifest.json"])
@pytest.mark.filterwarnings("error")
def test_a_folder_that_no_longer_matches_its_manifest_loads_with_a_warning(tmp_path, name):
    old, new = results()
    fresh(out := tmp_path / "out", old)
    (out / name).write_bytes(b"{" if name == "manifest.json" else new.get(name, b"{{ b }}"))
    with pytest.warns(isotok.IsotokWarning, match=f"does not match its manifest: {name}"):
        edited = isotok.Tokenizer.load(out)
    edited.save(tmp_path / "kept")
    again = isotok.Tokenizer.load(tmp_path / "kept")
    assert (again, again.chat_template) == (edited, (out / "chat_template.jinja").read_text())
