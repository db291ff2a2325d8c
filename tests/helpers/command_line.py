"""Run `isotok`, in this process (quick) or in a new one (as users do)."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from isotok.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def call(*arguments, expect=0):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    return _checked(Outcome(code, *(s.buffer.getvalue().decode() for s in (out, err))), expect)


def spawn(*arguments, expect=0, env=None, cwd=None):
    command = [sys.executable, "-m", "isotok", *map(str, arguments)]
    ran = subprocess.run(
        command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, encoding="utf-8"
    )
    return _checked(Outcome(ran.returncode, ran.stdout, ran.stderr), expect)


def _checked(outcome, expect):
    assert outcome.code == expect, f"exit {outcome.code}: {outcome.err}"
    return outcome
