"""A corpus that cannot fill the size stops the run, and the size that the error names fits."""

import json
import re

import pytest

import isotok
from tests.helpers import corpora
from tests.helpers.trained import trained

TEXTS = corpora.documents(6)


def train(**keys):
    return isotok.train(corpus={"data": TEXTS}, run={"executor": "local"}, **keys)


def advised(key, **keys):
    with pytest.raises(isotok.InputError, match="fills only") as refusal:
        train(**keys)
    return json.loads(re.search(f"Set `{key}: (.*?)`", str(refusal.value))[1])


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"preset": "t5"},
        {"preset": "bert"},
        {"preset": "words"},
        {"preset": "gemma", "model": "unigram", "objective": "fewest_tokens"},
        {"preset": "gpt2", "compat": "huggingface"},
        {"min_documents": 2},
        {"preset": "t5", "min_documents": 2},
        {"superwords": {"after": 300}},
    ],
    ids=str,
)
def test_the_size_that_is_named_fits(keys):
    size = advised("vocab_size", vocab_size=9000, **keys)
    assert len(train(vocab_size=size, **keys)) == size


def test_the_sizes_of_a_list_that_fit_are_kept():
    sizes = advised("vocab_size", vocab_size=[300, 8000, 9000])
    assert sizes == [300, len(train(vocab_size=sizes))]


def test_an_extension_is_told_how_many_tokens_it_can_add():
    base = trained("gpt2")
    add = advised("extend.add", extend={"base": base, "add": 9000})
    assert len(train(extend={"base": base, "add": add})) == len(base) + add
