"""Each preset, trained once for all the tests that only use the result."""

from functools import cache

import isotok
from tests.helpers import corpora

PUBLISHED = [
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
]


def train(preset, **keys):
    keys = {"vocab_size": 1200, "corpus": corpora.documents(120)} | keys
    return isotok.train(preset=preset, run={"executor": "local"}, **keys)


@cache
def trained(preset):
    return train(preset)


def folder_of(preset, parent):
    trained(preset).save(parent / preset)
    return parent / preset


def checks(outcome, status):
    """The names of the checks of `isotok verify` that ended so."""
    rows = (line.split() for line in outcome.out.splitlines() if not line.startswith(" "))
    return [name for name, found, *_ in rows if found == status]
