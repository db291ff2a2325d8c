"""A long word that repeats becomes one token, by way of thousands of long ones."""

import random
import re
import warnings

import pytest

import isotok


def keys_for(length):
    word = "".join(random.Random(0).choices("ACGT", k=length))
    corpus = [{"data": ["some other words", word, word, word]}]
    return {"corpus": corpus, "vocab_size": 32768, "on_shortfall": "warn"}


def follow(message, keys):
    limit = int(re.search(r"Set max_token_length: (\d+)", str(message))[1])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tokenizer = isotok.train(keys, max_token_length=limit)
    assert not any("longest" in str(warning.message) for warning in caught)
    assert max(map(len, tokenizer.vocab)) <= limit
    assert "some" in tokenizer.vocab


@pytest.mark.filterwarnings("ignore:The corpus fills only")
def test_past_the_budget_it_stops_the_run(tmp_path):
    keys = keys_for(80_000) | {"output": tmp_path / "out"}
    keys |= {"run": {"memory": "200MB", "executor": "local"}}
    with pytest.raises(isotok.ConfigError, match="tokens outgrow the memory") as refusal:
        isotok.train(keys)
    follow(refusal.value, keys)


@pytest.mark.filterwarnings("ignore:The corpus fills only")
def test_inside_the_budget_it_is_warned_of():
    keys = keys_for(4000)
    with pytest.warns(isotok.IsotokWarning, match="longest token has 4,000 characters") as caught:
        isotok.train(keys)
    follow(next(w.message for w in caught if "longest" in str(w.message)), keys)
