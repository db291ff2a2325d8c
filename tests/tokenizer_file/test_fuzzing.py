"""No damage to a tokenizer's folder crashes a command, or makes it take much memory."""

import json
import subprocess
import sys

import pytest

from tests.tokenizer_file import fuzzing


@pytest.mark.fuzz
def test_every_command_works_or_refuses(tmp_path):
    command = [sys.executable, "-m", fuzzing.__name__, tmp_path, "1", "60"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-4000:]
    *lines, last = ran.stdout.splitlines()
    faults = [line for line in lines if line.startswith("seed ")]  # `tokenizers` prints too.
    assert not faults, "\n".join(faults)
    summary = json.loads(last)
    assert summary["peak bytes"] < 1 << 30
    for name in (
        "train",
        "count",
        "check",
        "encode",
        "decode",
        "edit",
        "prune",
        "export",
        "verify",
        "eval",
    ):
        assert {"0", "2"} <= summary["exit codes"][name].keys(), name
