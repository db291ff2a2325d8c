"""Memory and Ctrl-C."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from isotok import _core
from isotok.models.unigram.tasks import open_pool

_MEASURE = """
import re, sys
from pathlib import Path
import numpy as np
from isotok import models
from isotok.models import unigram
from isotok.progress import Progress
from isotok.strings import Strings
from isotok.words import WordTable

def resident(name):
    return 1024 * int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])

words, length, letters = map(int, sys.argv[1:])
text = np.random.default_rng(0).integers(65, 65 + letters, words * length, np.uint8)
table = WordTable(Strings(np.arange(words + 1) * length, text), np.ones(words, np.uint64))
options = models.Options("unigram", (100,), threads=2, max_token_length=4)
before = resident("VmRSS")
models.learn(table, options, Progress())
print(resident("VmHWM") - before, models.memory_needed(options, words, words * length))
"""


@pytest.mark.parametrize(("words", "length", "letters"), [(1, 3_000_000, 2), (300_000, 10, 26)])
def test_memory_needed_is_an_upper_bound_but_not_a_wild_one(words, length, letters):
    command = [sys.executable, "-c", _MEASURE, str(words), str(length), str(letters)]
    used, said = map(int, subprocess.check_output(command).split())
    assert said / 4 < used <= said


def test_leaving_the_pool_breaks_off_its_native_loops():
    symbols, started = np.ones(1 << 21, np.uint32), threading.Event()

    def endless():
        started.set()
        for _ in range(10_000):
            _core.group_suffixes(symbols, 2)

    with pytest.raises(KeyboardInterrupt), open_pool(1) as pool:
        running, waiting = pool.submit(endless), pool.submit(endless)
        started.wait()
        raise KeyboardInterrupt
    assert str(running.exception()) == "stopped"
    assert waiting.cancelled()
