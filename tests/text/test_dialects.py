"""A translated pattern matches in one engine what the original matches in the other."""

from itertools import combinations

import pytest
import tiktoken

from isotok.errors import ConfigError
from isotok.text import Pipeline
from isotok.text.patterns.dialects import from_tiktoken, to_tiktoken
from tests.text import random_patterns
from tests.text.loader import assert_agrees

TEXTS = [*random_patterns.texts(0, 25), "12345 a\u200db ²\n"]


def split(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed", "invert": True}


def ours(pattern):
    return list(map(Pipeline(None, split(pattern)).words, TEXTS))


def theirs(pattern):
    """With every substring in its vocabulary, each match is one token."""
    cut_out = (t[a:b].encode() for t in TEXTS for a, b in combinations(range(len(t) + 1), 2))
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys(cut_out))}
    encoding = tiktoken.Encoding("t", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return [encoding.decode_tokens_bytes(encoding.encode(text)) for text in TEXTS]


@pytest.mark.parametrize(
    "pattern",
    [
        r"\p{N}{1,3}+|\s+$",
        r"^\pL|\xe9|(?P<n>a){2}?|(?:b|[$^\]]){1,2}+",
        r"[[:alpha:]]+|[[:^space:]]",
        r"\b\w+|[\W\d]\B",
        r"\n(?m:^)|(?m:^).(?m:$)",
    ],
)
def test_from_tiktoken(pattern):
    assert ours(from_tiktoken(pattern)) == theirs(pattern)
    assert_agrees(TEXTS, None, split(from_tiktoken(pattern)))


@pytest.mark.parametrize("pattern", [r"^\w+|\s$", r"\n^", r"\b[\w-]+|\W\B", r"(?i:'k|[a-b])"])
def test_to_tiktoken_and_back(pattern):
    translated = to_tiktoken(pattern)
    assert theirs(translated) == ours(pattern) == ours(from_tiktoken(translated))


@pytest.mark.parametrize(
    ("translate", "pattern", "reason"),
    [
        (from_tiktoken, r"(?s:.)", "differently"),
        (from_tiktoken, r"[\w--a]", "`--`"),
        (from_tiktoken, r"(?i)\p{Lu}", "ignore case differently"),
        (from_tiktoken, r"(?i)[a\P{Lu}]", "ignore case differently"),
        (from_tiktoken, r"(a", "ends too soon"),
        (to_tiktoken, r"[[:alpha:]]", "differently"),
        (from_tiktoken, r"\p{Word}", "differently"),
        (to_tiktoken, r"(?<=a+)b", "fixed length"),
        (to_tiktoken, r"a\Z", "differently"),
        (to_tiktoken, r"a|b*", "empty match"),
    ],
)
def test_what_cannot_be_translated_is_refused(translate, pattern, reason):
    with pytest.raises(ConfigError, match=reason):
        translate(pattern)
