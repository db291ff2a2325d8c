"""The estimate by which a run is refused before learning."""

import subprocess
import sys

import pytest

_MEASURE = """
import re, sys
from pathlib import Path
import numpy as np
from isotok import models
from isotok.models.learners import LEARNERS
from isotok.models.options import Superwords
from isotok.text.splits import byte_level_split
from isotok.progress import Progress
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable

def resident(name):
    return 1024 * int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])

size, words, length, letters = map(int, sys.argv[2:])
text = np.random.default_rng(0).integers(65, 65 + letters, words * length, np.uint8)
table = WordTable(Strings(np.arange(words + 1) * length, text), np.ones(words, np.uint64))
limit = 4 if sys.argv[1] == "unigram" else None
options = models.Options(sys.argv[1], (size,), threads=2, max_token_length=limit)
if sys.argv[1] == "superwords":  # Lines as a sample has them, each with a count well above 1.
    text[::5] = ord(" ")
    table.counts[:] = 60
    stage = Superwords(byte_level_split("gpt2"), size // 2, 4)
    options = models.Options("bpe", (size,), threads=2, byte_level=True, superwords=stage)
LEARNERS[options.learner].load()
before = resident("VmRSS")
models.learn(table, options, Progress())
print(resident("VmHWM") - before, models.memory_needed(options, words, words * length))
"""


@pytest.mark.parametrize(
    ("model", "size", "words", "length", "letters"),
    [
        ("unigram", 100, 1, 3_000_000, 2),
        ("unigram", 100, 300_000, 10, 26),
        ("bpe", 2000, 1_000_000, 10, 26),
        ("bpe", 100_000, 1_000_000, 10, 26),  # Most pairs are rare by the end,
        ("bpe", 150_000, 300_000, 10, 26),  # and here even those that occur once are merged.
        ("bpe", 32_000, 170_000, 120, 26),  # Long words fill the index and the tables of pairs.
        ("bpe", 2000, 400_000, 120, 4),  # A few merges rewrite most positions.
        ("superwords", 16_000, 10_000, 300, 26),
    ],
)
def test_memory_needed_is_an_upper_bound_but_not_a_wild_one(model, size, words, length, letters):
    command = [sys.executable, "-c", _MEASURE, model, *map(str, (size, words, length, letters))]
    used, said = map(int, subprocess.check_output(command).split())
    assert said / 4 < used <= said
