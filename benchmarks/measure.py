"""Time and memory of a whole process, with everything that it starts."""

import math
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import psutil

ISOTOK = (sys.executable, "-m", "isotok")

_PATIENCE_SECONDS = 30
_SAMPLE_SECONDS = 0.05
_SAMPLES_PER_SEARCH = 10  # Finding children reads all of /proc, which would slow the run.


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    """Resident memory, summed over the process and its descendants."""
    parent_peak_bytes: int
    output: str = ""
    cpu_seconds: float = 0


def measure(
    command: Sequence[object], env: Mapping[str, str] | None = None, limit: float = math.inf
) -> Measurement:
    """Run a command to its end, or stop it after `limit` seconds. `env` adds to the environment."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, stdout=output, stderr=errors, env={**os.environ, **(env or {})}
        )
        sampler = _Sampler(process.pid, start + limit)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        sampler.finish()
        output.seek(0)
        errors.seek(0)
        if process.returncode and seconds < limit:
            raise RuntimeError(f"{' '.join(words)} failed:\n{errors.read()[-4000:]}")
        # The kernel's figure misses no spike, but a child starts with that of its parent.
        is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        exact = usage.ru_maxrss * 1024 if is_own else 0
        parent = sampler.parent_peak if sampler.children else max(sampler.parent_peak, exact)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Measurement(seconds, max(sampler.peak, exact), parent, output.read(), cpu_seconds)


def in_turn(
    commands: Mapping[str, Sequence[object]], runs: int = 3, limit: float = math.inf
) -> dict[str, Measurement]:
    """The median run of each, by time. They take turns, since a machine's speed drifts.

    A command whose runs have taken 30 seconds is not started again.
    """
    done: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _, (name, command) in product(range(runs), commands.items()):
        if sum(run.seconds for run in done[name]) < _PATIENCE_SECONDS:
            for word in command:
                if isinstance(word, Path):
                    warm(word)
            done[name].append(measure(command, limit=limit))
    return {
        name: sorted(own, key=lambda run: run.seconds)[(len(own) - 1) // 2]
        for name, own in done.items()
    }


def typical(command: Sequence[object], runs: int = 3) -> Measurement:
    return in_turn({"": command}, runs)[""]


def warm(path: Path) -> Path:
    """Bring a file or folder into the page cache, so that its first reader does not pay."""
    for each in filter(Path.is_file, [path, *path.glob("*")]):
        with each.open("rb") as file:
            while file.read(1 << 20):
                pass
    return path


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print(_line(header), "|---" * len(header) + "|", sep="\n", flush=True)
    for row in rows:
        print(_line(row), flush=True)
    print()


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


class _Sampler(threading.Thread):
    def __init__(self, pid: int, deadline: float) -> None:
        super().__init__(daemon=True)
        self._deadline = deadline
        self._process = psutil.Process(pid)
        self._ended = threading.Event()
        self.children: set[psutil.Process] = set()
        self.peak = self.parent_peak = 0

    def run(self) -> None:
        samples = 0
        while not self._ended.wait(_SAMPLE_SECONDS):
            samples += 1
            with suppress(psutil.Error):
                if time.perf_counter() > self._deadline:
                    self._process.kill()
                if samples % _SAMPLES_PER_SEARCH == 0:
                    self.children.update(self._process.children(recursive=True))
            own = _memory(self._process.pid, "VmRSS")
            others = sum(_memory(child.pid, "VmRSS") for child in self.children)
            self.parent_peak = max(self.parent_peak, _memory(self._process.pid, "VmHWM"))
            self.peak = max(self.peak, self.parent_peak, own + others)

    def finish(self) -> None:
        self._ended.set()
        self.join()


def _memory(pid: int, field: str) -> int:
    """Zero for a process that has ended."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(field):
                return int(line.split()[1]) * 1024
    return 0
