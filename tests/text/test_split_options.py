"""Every combination of the options of `split`, against `tokenizers` and `regex`."""

from itertools import product

import pytest
import regex
from tokenizers import Regex, pre_tokenizers

from isotok.common.strings import Strings
from isotok.text import Pipeline
from isotok.text.split_options import SplitOptions
from isotok.text.splits import byte_level_split
from isotok.text.steps import Pieces, run
from tests.text import samples

DIGITS = [(1, "left"), ("all", "left"), *product((2, 3), ("left", "right"))]
COMBINATIONS = [
    SplitOptions(*digits, *rest)
    for digits in DIGITS
    for rest in product(
        samples.BOTH, samples.BOTH, ("any", "space"), ("joined", "apart"), (None, 3)
    )
]
AWKWARD = ["1234567", "=====", "     ", ";\n\n\n\n", ")\n//", "camelCase", "\r\n", " \n "]


def words(options, text):
    return regex.findall(options.pattern, text)


def check(options, seed):
    texts = samples.texts(seed, 150, AWKWARD)
    steps = Pipeline(None, byte_level_split(options.pattern)).steps()
    ours = [word.decode() for word in run(steps, Pieces.of(Strings.of(texts))).texts]
    theirs = pre_tokenizers.Split(Regex(options.pattern), "isolated")
    assert ours == [word for text in texts for word, _ in theirs.pre_tokenize_str(text)], options
    assert ours == [word for text in texts for word in words(options, text)], options

    found = "\0a\0".join(ours)
    if options.newlines == "apart":
        assert not any(regex.search(r"\S[\r\n]", word) for word in ours), options
    if options.word_prefix == "space":
        assert not any(regex.search(r"[\p{P}\p{S}\t]\p{L}", word) for word in ours), options
    if options.case:
        assert not any(regex.search(r"(?<!')\p{Ll}\p{Lu}", word) for word in ours), options
    if options.max_run:
        assert not regex.search(r"\s{4}|[\p{P}\p{S}]{4}", found), options
    if options.digits != "all":
        assert not regex.search(rf"\p{{N}}{{{options.digits + 1}}}", found), options


def test_some_combinations_give_the_same_words_everywhere():
    for seed, options in enumerate(COMBINATIONS[::13]):
        check(options, seed)


@pytest.mark.fuzz
def test_every_combination_gives_the_same_words_everywhere():
    for seed, options in enumerate(COMBINATIONS):
        check(options, seed)


@pytest.mark.parametrize("length", [*range(1, 9), 100_000])
def test_digits_from_the_right_are_grouped_as_commas_group_them(length):
    number = ("1234567" * length)[:length]
    backwards = [number[max(end - 3, 0) : end] for end in range(length, 0, -3)]
    split = Pipeline(None, byte_level_split(SplitOptions(3, "right").pattern))
    assert split.native_words(f"a{number}.") == [b"a", *map(str.encode, backwards[::-1]), b"."]


def test_the_spelling_of_seed_coder_changes_no_word():
    known = SplitOptions(marks=False, newlines="apart")
    spelled_out = SplitOptions(marks=False, newlines="apart", max_run=1000)
    for text in samples.texts(0, 500, AWKWARD):
        assert words(known, text) == words(spelled_out, text)
