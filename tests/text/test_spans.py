"""The looser splits of superwords, against their definitions."""

from collections import Counter

import pytest
import regex

import isotok
from isotok import ConfigError
from isotok.config import load, resolve
from isotok.text import Pipeline
from isotok.text.split_options import SplitOptions
from isotok.text.splits import LINE_PATTERNS, PATTERNS, byte_level_split
from tests.helpers import corpora
from tests.helpers.peer_tokenizers import theirs_of
from tests.reference import methods
from tests.text import samples
from tests.text.test_split_options import AWKWARD, COMBINATIONS

TEXTS = samples.texts(1, 150, [*AWKWARD, " of", " the", " I'm"]) + corpora.documents(3)


def resolved(split, span):
    superwords = {"after": 300, "span": span}
    return resolve(load(corpus="x", vocab_size=400, split=split, superwords=superwords))


def words(spec, texts):
    pipeline = Pipeline(None, spec)
    return [[word.decode() for word in pipeline.native_words(text)] for text in texts]


def check_letters(split):
    recipe = resolved(split, "letters")
    own, spans = words(recipe.superwords.split, TEXTS), words(recipe.pre_tokenizer, TEXTS)
    assert spans != own
    categories = "LM" if r"\\p{M}" in str(recipe.superwords.split) else "L"
    assert spans == [methods.joined_letters(each, categories) for each in own], split


@pytest.mark.parametrize("split", ["gpt2", "multilingual", "o200k", r" ?\p{L}+|\s+(?!\S)|\s"])
def test_letters_joins_words_of_letters_and_nothing_else(split):
    check_letters(split)


@pytest.mark.fuzz
def test_letters_works_with_other_presets_and_with_options():
    for split in ["llama3", *map(vars, COMBINATIONS[::5])]:
        check_letters(split)


def test_letters_keeps_the_earlier_splits():
    [found] = words(resolved("deepseek-v3", "letters").pre_tokenizer, ["a b 中文 c d 1234 e"])
    assert found == ["a b", " ", "中文", " c d", " ", "123", "4", " e"]


@pytest.mark.parametrize("name", PATTERNS)
def test_lines_has_the_digits_of_each_preset(name):
    digits = 1 if name in ("qwen2", "multilingual") else 3
    assert resolved(name, "lines").pre_tokenizer == byte_level_split(LINE_PATTERNS[digits])


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ({"digits": 3, "digits_from": "right"}, ["a b, ", "12", "345", "c.\n", "d"]),
        ({"digits": 2, "max_run": 4}, ["a b, ", "12", "34", "5", "c.\n", "d"]),
        (r" ?\p{N}+| ?[^\s\p{N}]+|\s+(?!\S)|\s", ["a b,", " 12345", "c.\n", "d"]),
        (r" ?\w+|\W", ["a b, 12345c.\n", "d"]),
    ],
)
def test_lines_follows_the_digits_of_any_split(split, expected):
    assert words(resolved(split, "lines").pre_tokenizer, ["a b, 12345c.\nd"]) == [expected]


@pytest.mark.parametrize(
    ("split", "span", "message"),
    [
        ("llama3", r"\p{N}|\P{N}+", r"cuts '11' into \['1', '1'\], where the split gives \['11'\]"),
        ("gpt2", r"[\s\S]{1,500}", "may only remove boundaries"),
        (r"\p{L}{1,20}|\P{L}", "letters", "whole runs of letters"),
        ("gpt2", "letter", "Did you mean 'letters'"),
    ],
)
def test_a_span_that_would_cut_a_word_is_refused(split, span, message):
    with pytest.raises(ConfigError, match=message):
        resolved(split, span)


def test_a_pre_tokenizer_that_drops_text_is_refused():
    steps = ["WhitespaceSplit", {"type": "ByteLevel", "add_prefix_space": False}]
    with pytest.raises(ConfigError, match="drops and rewrites no text"):
        resolve(load(corpus="x", vocab_size=400, pre_tokenizer=steps, superwords={"after": 300}))


@pytest.mark.parametrize("span", ["letters", r"\p{N}+|\P{N}+"])
def test_training_equals_the_reference(span):
    corpus = [text[:150] for text in corpora.documents(8, languages=("en",))]
    split = {"digits": 3, "digits_from": "right", "newlines": "apart", "word_prefix": "space"}
    superwords = {"after": 280, "max_words": 3, "span": span}
    trained = isotok.train(
        corpus=corpus, vocab_size=340, split=split, superwords=superwords, special_tokens=[]
    )
    pattern = SplitOptions(**split).pattern

    def spans_of(text):
        own = regex.findall(pattern, text)
        return methods.joined_letters(own) if span == "letters" else regex.findall(span, text)

    def words_of(line):
        return [word.encode() for word in regex.findall(pattern, line.decode())]

    lines = Counter(piece.encode() for text in corpus for piece in spans_of(text))
    expected = methods.superwords(lines, words_of, 340, 280, 3)
    assert list(trained.vocab)[256:] == expected.tokens[256:]
    assert any("Ġ" in token[1:] for token in expected.tokens)
    assert theirs_of(trained).encode(corpus[0]).ids == list(trained.encode(corpus[0]).ids)
