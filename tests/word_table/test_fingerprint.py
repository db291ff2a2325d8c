"""The manifest's fingerprint is that of the table, however it was computed."""

import json

import pytest

from isotok.config import load
from isotok.progress import Progress
from isotok.training import run_training
from tests.helpers import golden


@pytest.mark.parametrize("shards", ["auto", 3])
@pytest.mark.parametrize(
    "keys", [{}, {"min_word_count": 2}, {"max_distinct_words": 300}, {"preset": "words"}]
)
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_a_weighted_mixture(keys, shards):
    corpus = [
        {"data": golden.RECORDS[:30], "group_by": "lang", "balance": {"temperature": 2}},
        {"data": golden.RECORDS[20:50], "weight": 0.3},
    ]
    run, found = {"executor": "local", "learn_shards": shards}, []
    files = run_training(
        load(keys, corpus=corpus, vocab_size=270, run=run),
        Progress(),
        on_table=lambda table: found.append(table.fingerprint()),
    )
    assert [json.loads(files["manifest.json"])["word_table_xxh3"]] == found
