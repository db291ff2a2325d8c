"""A block of counts, as it is spilled or sent to another node."""

import pickle

from isotok.common.word_table import WordTable
from isotok.counting.word_blocks import WordBlock


def test_a_pickled_block_keeps_every_length_and_count():
    edges = [1, 254, 255, 256, 257, 65536]
    counts = {
        (0, "en"): {b"a" * n: n for n in edges} | {b"": 2**64 - 1},
        (0, "none"): {},
        (1, ""): {b"b" * n: 2**40 + n for n in edges},
    }
    block = WordBlock.of(list(counts), [WordTable.of(own) for own in counts.values()])
    copy = pickle.loads(pickle.dumps(block))
    assert {group: table.to_dict() for group, table in copy.tables.items()} == counts
    assert copy.nbytes == block.nbytes
