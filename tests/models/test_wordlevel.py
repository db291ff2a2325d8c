"""WordLevel needs only the top words, so the size of the table does not matter."""

import pytest

import isotok
from tests.counting.runs import SPLIT, in_order, write_words
from tests.helpers.golden import hashes_in


@pytest.mark.parametrize("longest", [None, 2])
def test_a_table_over_the_budget_gives_the_same_bytes(tmp_path, longest):
    counts = write_words(tmp_path / "text")
    keys = SPLIT | {"corpus": tmp_path / "text", "vocab_size": 10, "max_token_length": longest}
    for name, memory in (("free", None), ("tight", "1MB")):
        run = {"executor": "local", "memory": memory}
        vocab = isotok.train(keys, run=run, output=tmp_path / name).vocab
    assert hashes_in(tmp_path / "tight") == hashes_in(tmp_path / "free")
    best = [word.decode() for word, _ in in_order(counts) if len(word) <= (longest or 99)]
    learned = [token for token in sorted(vocab, key=vocab.get) if token.isalnum()]
    assert learned == best[: len(learned)] != []
