"""The native counter and the canonical order, against dictionaries and `sorted`."""

import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from isotok import _core
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.text.scanners import named_scanner
from tests.counting.runs import in_order, rows_of
from tests.helpers import corpora
from tests.text.loader import scanned


def random_words(seed, count):
    """Of every length that has its own kind of slot, with NULs and long shared beginnings."""
    dice = random.Random(seed)
    lengths = [*range(19), 31, 32, 33, 200]
    return [
        (b"a" * dice.choice(lengths) + bytes(dice.choices(b"\0a\xff", k=dice.randrange(9))))
        for _ in range(count)
    ]


@pytest.mark.parametrize("count", [0, 1, 50, 100_000])
def test_counts_and_order_equal_those_of_a_dictionary(count):
    words = random_words(count, count)
    counter = _core.Counter()
    counter.add(Strings.of(words))
    parts = WordTable.drain(counter, 5)
    for threads in (1, 3):
        table = WordTable.merge([part.canonical() for part in parts], threads=threads)
        assert rows_of(table) == in_order(Counter(words))
    assert len(WordTable.drain(counter)[0]) == 0


@pytest.mark.parametrize("count", [0, 1, 50, 40_000])
@pytest.mark.parametrize("factor", [1, 10**9])
def test_grouping_keeps_the_rows_and_orders_their_counts(count, factor):
    words = [lead + word for word in random_words(count, count) for lead in (b" ", "▁".encode())]
    counter = _core.Counter()
    counter.add(Strings.of(words), None, factor)
    parts = WordTable.drain(counter, 5)
    table = WordTable.grouped(parts)
    assert table.to_dict() == {word: n * factor for word, n in Counter(words).items()}
    assert table.counts.tolist() == sorted(table.to_dict().values(), reverse=True)
    assert rows_of(WordTable.grouped(parts, threads=3)) == rows_of(table)


def test_the_fingerprint_tells_tables_apart_but_not_their_orders():
    table = WordTable.of({"ab": 3, "c": 2, "d": 1})
    backwards = table.take(np.array([2, 1, 0]))
    assert backwards.fingerprint() == table.fingerprint()
    assert backwards.canonical_hash() == table.canonical_hash()
    others = [{"ab": 3, "c": 1, "d": 2}, {"a": 3, "bc": 2, "d": 1}, {"ab": 3, "c": 2, "d\0": 1}]
    tables = [table, table.slice(0, 2), replace(table, unit=2), *map(WordTable.of, others)]
    assert len({one.fingerprint() for one in tables}) == len(tables)


MERGE_WITH_ROOM_FOR_ONE_THREAD = """
import resource
from pathlib import Path
from isotok.common.word_table import WordTable

tables = [WordTable.of({f"{letter}{n}": n for n in range(1, 1000)}) for letter in "ab"]
expected = list(WordTable.merge(tables).words)
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 3 * 2**27,) * 2)
assert list(WordTable.merge(tables, threads=8).words) == expected
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
def test_native_loops_do_with_the_threads_that_the_system_allows():
    with_large_stacks = ["sh", "-c", f'ulimit -s {2**18} && exec "$@"', "sh"]  # In KiB.
    command = [*with_large_stacks, sys.executable, "-c", MERGE_WITH_ROOM_FOR_ONE_THREAD]
    subprocess.run(command, check=True, timeout=60)


def test_a_word_has_one_partition_whatever_was_counted_with_it():
    homes = {}
    for count in (100, 30_000):
        counter = _core.Counter()
        counter.add(Strings.of(random_words(0, count)))
        for number, part in enumerate(WordTable.drain(counter, 7)):
            for word in part.words:
                assert homes.setdefault(word, number) == number
    assert set(homes.values()) == set(range(7))


@pytest.mark.parametrize("name", ["gpt2", "llama3", "o200k", "Whitespace"])
def test_counting_text_equals_counting_its_words(name):
    texts, scanner = corpora.documents(600), named_scanner(name)
    weights = np.array(random.Random(0).choices([0, 1, 1, 2**40], k=len(texts)), np.uint64)
    expected = Counter()
    for text, weight in zip(texts, weights.tolist(), strict=True):
        for word in scanned(scanner, Strings.of([text]))[0]:
            expected[word] += weight
    counter = _core.Counter()
    counter.count(scanner, Strings.of(texts), weights)
    assert WordTable.drain(counter)[0].to_dict() == +expected


@pytest.mark.parametrize("word", [b"ab", b"abcdefghij", b"x" * 40])
def test_a_count_past_64_bits_is_an_error(word):
    most = WordTable.of({word: 2**64 - 1})
    assert WordTable.sum([most]).to_dict() == {word: 2**64 - 1}
    with pytest.raises(OverflowError):
        WordTable.sum([most, WordTable.of({word: 1})])
    with pytest.raises(OverflowError):
        _core.Counter().add(most.words, most.counts, 2)
