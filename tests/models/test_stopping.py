"""Ctrl-C reaches the native loops of learning."""

import _thread
import operator
import signal
import threading
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from isotok import _core
from isotok.common.strings import Strings
from isotok.models.unigram.threads import open_pool


def runs_to_its_end(call):
    """With a signal waiting. No Python code runs between the three calls to handle it."""
    ended = []
    calls = [partial(_thread.interrupt_main, signal.SIGUSR1), call, partial(ended.append, True)]
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        list(map(operator.call, calls))
        signal.pthread_sigmask(signal.SIG_BLOCK, [])  # Runs the handlers that are waiting.
    signal.signal(signal.SIGUSR1, previous)
    return bool(ended)


@pytest.mark.parametrize("rows", [1000, 1_100_000])
def test_a_signal_breaks_off_a_long_pass_over_the_table(rows):
    first, counts = np.arange(rows + 1) * 4, np.ones(rows, np.uint64)
    words = Strings(first, np.zeros(4 * rows, np.uint8))
    tokens = _core.TokenTable("")
    tokens.add(b"a", 0, "a")
    empty, full = (_core.TableShard.make(5 * rows, 1, 9, 1, False) for _ in range(2))
    columns = np.zeros(4 * rows, np.uint32), first, counts
    full.add_ids(*columns)
    calls = {
        "finding the alphabet": partial(_core.count_units, words, counts, True),
        "loading the words": partial(empty.add_ids, *columns),
        "indexing": partial(_core.Merger.of_shard(tokens, full, 9, False, True).index, 2),
    }
    ended = {name: runs_to_its_end(call) for name, call in calls.items()}
    assert ended == dict.fromkeys(calls, rows == 1000)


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
