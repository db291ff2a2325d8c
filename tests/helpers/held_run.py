"""Trains a golden config in a process that stops in mid-merge, so that a test can do it harm.

    python -m tests.helpers.held_run NAME OUTPUT CORPUS RUN_AS_JSON

At a third and at two thirds of the tokens it prints "held", and waits for a line of input.
"""

import json
import subprocess
import sys
from contextlib import contextmanager

from isotok.models.bpe import most_frequent, stages
from isotok.progress import Progress
from isotok.training import resuming, train
from tests.helpers import golden


class Holding(Progress):
    @contextmanager
    def stage(self, name, total=None, unit=""):
        done = 0

        def advance(amount):
            nonlocal done
            before, done = done, done + amount
            if name == "Merging" and 3 * before // total < 3 * done // total < 3:
                print("held", flush=True)
                sys.stdin.readline()

        yield advance

    def note(self, message):
        print(message, flush=True)


class HeldRun:
    def __init__(self, name, output, corpus, run):
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, name, output, corpus, json.dumps(run)],
            cwd=golden.RECORDED.parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def until_held(self):
        """The notes on the way."""
        notes = ""
        while (line := self._process.stdout.readline()) != "held\n":
            assert line, f"the run ended: {notes}"
            notes += line
        return notes

    def go_on(self):
        print(file=self._process.stdin, flush=True)

    def finish(self):
        notes, _ = self._process.communicate("\n\n")
        assert self._process.returncode == 0, notes
        return notes


if __name__ == "__main__":
    name, output, corpus, run = sys.argv[1:]
    if "extend" in golden.CONFIGS[name]:
        golden.english_base(golden.CONFIGS[name]["extend"]["base"])
    resuming._SECONDS_BETWEEN = 0
    most_frequent._PAIRS_TO_A_CALL = stages._REPORT_EVERY = 32
    resuming._WORK_PER_SAVE = 1
    train.python_progress = Holding
    golden.train(name, output, {"path": corpus}, json.loads(run))
