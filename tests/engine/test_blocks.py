"""How blocks are shared out among the workers that load them."""

from types import SimpleNamespace

import pytest

from isotok.engine.blocks import share_out


@pytest.mark.parametrize(
    ("homes", "expected"),
    [
        ("abababab", ["aaaa", "bbbb"]),
        ("aaaaaabb", ["aaaa", "bbaa"]),
        ("ccccccca", ["accc", "cccc"]),
    ],
)
def test_blocks_stay_where_they_are_as_far_as_the_shares_stay_equal(homes, expected):
    blocks = [SimpleNamespace(nbytes=10, places=lambda home=home: [home]) for home in homes]
    shares = share_out(blocks, 2, ["a", "b"])
    assert ["".join(block.places()[0] for block in share) for share in shares] == expected
    assert sorted(id(block) for share in shares for block in share) == sorted(map(id, blocks))
