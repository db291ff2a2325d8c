"""The loops of core/corpus against Python's own decoder."""

import json
import random

import numpy as np
import pytest

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.buffers import as_chunk

GOOD = [
    text.encode()
    for text in ["a", "abcdefg\n", "é", "\u0800", "\ud7ff", "日本", "😀", "\U0010ffff"]
]
EDGES = bytes.fromhex("007f 808f909fa0bf c0c1c2df e0e1ecedeeef f0f1f3f4f5ff")


def bad_starts(data):
    starts, position = [], 0
    while True:
        try:
            data[position:].decode()
            return starts
        except UnicodeDecodeError as error:
            starts.append(position + error.start)
            position += error.end


def texts(count):
    dice = random.Random(0)
    for _ in range(count):
        pieces = dice.sample(GOOD, dice.choice([1, 2, len(GOOD)]))
        data = bytearray(b"".join(dice.choices(pieces, k=dice.choice([0, 2, 12, 60, 200]))))
        for _ in range(dice.choice([0, 1, 1, 3])):
            at = dice.randint(0, len(data))
            data[at : at + dice.randrange(3)] = dice.choices(EDGES, k=dice.randrange(5))
        yield bytes(data)


def test_bad_bytes_are_those_that_python_refuses():
    for data in texts(10_000):
        assert _core.find_bad_bytes(as_chunk(data)).tolist() == bad_starts(data)


def test_a_row_is_judged_alone():
    dice = random.Random(1)
    for data in texts(2000):
        cuts = sorted(dice.randint(0, len(data)) for _ in range(3))
        rows = [data[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
        found = _core.find_bad_rows(Strings.of([b"\xf0", *rows]).slice(1, 5))
        assert found.tolist() == [number for number, row in enumerate(rows) if bad_starts(row)]


@pytest.mark.parametrize("density", [0, 0.001, 0.004, 0.02, 0.5, 1])
def test_line_ends_are_found_at_any_density(density):
    dice = random.Random(2)
    for size in (0, 1, 63, 64, 65, 40_000):
        data = bytes(dice.choices(b"\na", [density, 1 - density], k=size))
        ends = {at + 1 for at, byte in enumerate(data) if byte == ord("\n")}
        assert _core.count_line_feeds(as_chunk(data)) == len(ends)
        assert _core.end_of_lines(as_chunk(data)) == max(ends, default=0)
        assert _core.line_offsets(as_chunk(data)).tolist() == sorted({0, *ends, size})


@pytest.mark.parametrize("vector", [False, True])
def test_unescaping_equals_pythons(vector):
    dice = random.Random(0)
    good = [*"aé😀/ !#\x7f", "plain text", *(f"\\{c}" for c in '"\\/bfnrt'), "\\u0000", "\\u00E9"]
    good += ["\\u07ff", "\\uFFFF", "\\ud83d\\uDE00", "\\udbff\\udfff", "\\\\" * 20]
    bad = ["\\u12", "\\u+123", "\\u-123", "\\ud83d", "\\ude00", "\\ud83d\\u0041", "\\é", '"']
    bad += [*map(chr, range(32)), *(f"\\{chr(code)}" for code in range(128))]
    for _ in range(5000):
        parts = dice.choices(dice.sample(good, 5), k=dice.choice([0, 3, 12, 50]))
        parts.insert(dice.randint(0, len(parts)), dice.choice(["", dice.choice(bad)]))
        content = "".join(parts) + dice.choice([*[""] * 9, "\\"])
        try:
            expected = [json.loads(f'"{content}"').encode()]
        except ValueError:
            expected = []
        line, path = Strings.of([f'{{"a": "{content}"}}']), Strings.of(["a"])
        room = np.empty_like(line.data)
        offsets, _ = _core.json_strings(line, path, 1, False, room, vector)
        assert list(Strings(offsets, room)) == expected, content
