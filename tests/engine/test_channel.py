"""Calls to another process over a Unix socket."""

import pickle
import subprocess
import sys
import tempfile
from multiprocessing import AuthenticationError

import pytest

from isotok.engine.ray.channel import Channel, ChannelClosed

_SERVER = """
import operator, pickle, sys
pickle.load(sys.stdin.buffer).serve(operator.mul)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def served():
    # The path of a socket must be short, and pytest's are not.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        channel, pipe = Channel(f"{folder}/socket"), subprocess.PIPE
        with subprocess.Popen([sys.executable, "-c", _SERVER], stdin=pipe, stdout=pipe) as server:
            pickle.dump(channel, server.stdin)
            server.stdin.flush()
            server.stdout.readline()
            yield channel, server


def test_results_and_exceptions_come_back(served):
    channel, _ = served
    assert channel.call(b"ab" * 10**6, 3)() == b"ab" * 3 * 10**6
    with pytest.raises(TypeError, match="multiply"):
        channel.call("a", "b")()
    assert channel.call(6, 7)() == 42


@pytest.mark.parametrize("calls_before", [0, 1])
def test_the_wait_reports_that_the_process_has_ended(served, calls_before):
    channel, server = served
    for _ in range(calls_before):
        channel.call(6, 7)()
    server.kill()
    server.wait()
    wait = channel.call(6, 7)
    with pytest.raises(ChannelClosed):
        wait()


def test_a_caller_with_another_secret_is_refused_and_shuts_nobody_out(served):
    channel, _ = served
    with pytest.raises(AuthenticationError):
        Channel(channel.path).call(6, 7)
    assert channel.call(6, 7)() == 42
