"""Publishing to an S3 server, under SIGKILL at every change, Ctrl-C, and beside other runs."""

import itertools
import os
import secrets
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import isotok
from isotok.output_folder import locking, publish
from isotok.output_folder.publishing import check_output
from tests.output_folder.kills import USERS_FILES, is_whole_or_unloadable, loaded, results

pytestmark = pytest.mark.cluster


class Folder:
    def __init__(self, s3, files):
        self._s3, self.bucket = s3, f"b{secrets.token_hex(6)}"
        self.url = f"s3://{self.bucket}/out"
        s3.client.create_bucket(Bucket=self.bucket)
        for name, content in (files | USERS_FILES).items():
            s3.client.put_object(Bucket=self.bucket, Key=f"out/{name}", Body=content)

    def files(self, hidden=False):
        files = self._s3.files(self.bucket, "out/")
        assert {name: files.pop(name) for name in USERS_FILES} == USERS_FILES
        # The empty name is the marker by which pyarrow keeps a folder.
        return {n: files[n] for n in files if n and (hidden or not n.startswith("."))}


def test_before_each_change_the_bucket_holds_no_mix(s3):
    (old, new), states = results(), []
    folder = Folder(s3, old)

    def look(request):
        if request.verb not in ("GET", "HEAD") and ".isotok-" not in request.path:
            states.append(folder.files())

    s3.on_request = look
    publish(new, folder.url)
    assert all(map(is_whole_or_unloadable, states))
    assert (states[0], folder.files()) == (old, new)
    assert {} in states


def test_a_kill_at_any_change_leaves_no_mix_and_loses_nothing(s3, monkeypatch):
    """Each kill takes seconds, so only with ISOTOK_EVERY_KILL=1 is none of the changes left out."""
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.01)
    context = get_context("forkserver")
    context.set_forkserver_preload(["isotok.output_folder", "tokenizers", "pyarrow.fs"])
    (old, new), outcomes = results(), []
    for point in itertools.count(0, 1 if os.environ.get("ISOTOK_EVERY_KILL") else 9):
        folder, changes = Folder(s3, old), itertools.count()
        run = context.Process(target=publish, args=(new, folder.url))

        def kill(request, run=run, changes=changes, point=point):
            if request.verb in ("GET", "HEAD") or next(changes) != point:
                return False
            os.kill(run.pid, signal.SIGKILL)
            return True

        s3.on_request = kill
        run.start()
        run.join()
        s3.on_request = None
        if run.exitcode == 0:
            break
        assert run.exitcode == -signal.SIGKILL
        assert is_whole_or_unloadable(folder.files())
        outcomes.append([old, new].index(loaded(folder.url)))
        check_output(new, folder.url)
        assert folder.files(hidden=True) in (old, new)
    assert outcomes == sorted(outcomes)
    assert outcomes.count(0) > 3
    assert folder.files(hidden=True) == new
    print(f"{len(outcomes)} kills")


def test_racing_runs_leave_one_result_whole_and_a_reader_sees_no_mix(s3):
    folder = Folder(s3, results()[0])
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(publish, files, folder.url) for files in (*results(), results()[1])]
        while not all(run.done() for run in runs):
            loaded(folder.url)
    assert [run.exception() for run in runs] == [None] * 3
    assert folder.files(hidden=True) in results()


def test_a_run_that_stalls_is_taken_over_and_then_changes_nothing(s3, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.2)
    old, new = results()
    folder, stalled, woken = Folder(s3, old), threading.Event(), threading.Event()

    def stall(request):
        if (request.verb, request.path) == ("PUT", f"/{folder.bucket}/out/tokenizer.json"):
            s3.on_request = None
            stalled.set()
            woken.wait(50)

    s3.on_request = stall
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(publish, new, folder.url)
        assert stalled.wait(50)
        publish(old, folder.url)
        woken.set()
        with pytest.raises(isotok.IsotokError, match="another has taken the folder over"):
            first.result()
    assert folder.files(hidden=True) == old


UPLOAD = """
import signal, sys
from isotok import storage
signal.signal(signal.SIGINT, signal.default_int_handler)
storage.write_bytes(sys.argv[1], bytes(100_000_000))
"""


def test_ctrl_c_during_an_upload_keeps_the_earlier_object(s3):
    folder = Folder(s3, {"counts": b"earlier"})

    def interrupt(request):
        if request.verb == "POST":  # This begins the upload in parts, and the client waits for it.
            s3.on_request = None
            run.send_signal(signal.SIGINT)

    s3.on_request = interrupt
    command = [sys.executable, "-c", UPLOAD, f"{folder.url}/counts"]
    run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert "KeyboardInterrupt" in run.communicate(timeout=60)[1]
    assert {name: len(content) for name, content in folder.files().items()} == {"counts": 7}
