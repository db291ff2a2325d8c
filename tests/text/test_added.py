"""Added and special tokens."""

import random
from dataclasses import replace
from itertools import product

import pytest

from isotok.text import AddedToken, Pipeline
from tests.text import samples
from tests.text.loader import assert_agrees, counted, in_bulk


def found(text, *added, normalizer=None, parse_special=True):
    [items] = in_bulk(Pipeline(normalizer, None, added), [text], parse_special=parse_special)
    return [item.decode() if isinstance(item, bytes) else item for item in items]


def test_the_longest_wins_in_either_order():
    short, long = AddedToken("<s>"), AddedToken("<s><s>")
    assert found("<s><s>x", short, long) == [1, "x"]
    assert found("<s><s>x", long, short) == [0, "x"]


def test_tokens_are_found_before_normalization_unless_marked():
    token, text = AddedToken("[CLS]"), "[CLS] A [cls]"
    assert found(text, token, normalizer="Lowercase") == [0, " a [cls]"]
    assert found(text, replace(token, normalized=True), normalizer="Lowercase") == [0, " a ", 0]


def test_special_tokens_can_be_read_as_text():
    tokens = AddedToken("<s>"), AddedToken("<x>", special=False)
    assert found("<s><x>", *tokens, parse_special=False) == ["<s>", 1]


def test_a_token_that_normalizes_to_nothing_is_never_found():
    assert found("a\0b", AddedToken("\0", normalized=True), normalizer="BertNormalizer") == ["ab"]


def test_tokens_are_not_counted_and_part_their_neighbours():
    pipeline = Pipeline(None, "WhitespaceSplit", [AddedToken("<|end|>")])
    assert counted(pipeline, ["hi<|end|>yo", "hi<|e", "nd|>"]) == {
        b"hi": 1, b"yo": 1, b"hi<|e": 1, b"nd|>": 1,
    }  # fmt: skip


@pytest.mark.parametrize("flags", list(product([False, True], repeat=5)))
def test_every_combination_of_flags(flags):
    added = [AddedToken(content, *flags) for content in samples.TOKENS[:-2]] + [AddedToken("b'")]
    texts = samples.texts(sum(flags), 40, samples.TOKENS)
    assert_agrees(texts, ["Lowercase", "NFD"], "Metaspace", added)
    assert_agrees(texts, None, None, added, parse_special=False)


@pytest.mark.parametrize("others", [0, 300], ids=["few", "many"])
def test_a_token_is_found_at_any_distance_into_a_long_text(others):
    added = [AddedToken("<s>"), AddedToken("§"), AddedToken("!")]
    added += [AddedToken(f"{chr(0x100 + n)}{n}") for n in range(others)]
    texts = [f"{'x' * n}{added[n % 3].content}{'<' * (n % 70)}" for n in range(260)]
    assert_agrees(texts, None, None, added)


def test_tokens_with_one_first_byte_are_found_among_near_misses():
    added = [AddedToken("<s>"), AddedToken("</s>")]
    texts = [
        f"{'x' * n}<a{'y' * (n * 7 % 150)}{added[n % 2].content}{'z' * (n % 90)}{'<' * (n % 3)}"
        for n in range(200)
    ]
    assert_agrees(texts, None, None, added)


def test_words_and_spaces_around_a_token_are_the_loaders():
    text = "".join(f"{c}<>{c}\0" for c in samples.assigned_characters()[:20_000])
    assert_agrees([text], None, None, [AddedToken("<>", lstrip=True, single_word=True)])


@pytest.mark.parametrize("seed", range(20))
def test_long_tokens_that_overlap_are_found_as_the_loader_finds_them(seed):
    dice = random.Random(seed)

    def draw(most):
        return "".join(dice.choices("aéb", [30, 2, 1], k=dice.randint(1, most)))

    contents = sorted({draw(dice.choice([4, 60, 120])) for _ in range(8)} | {"a" * 47 + "é"})
    texts = ["".join(dice.choices([*contents, draw(300)], k=12))[1:] for _ in range(20)]
    assert_agrees(texts, None, None, [AddedToken(content) for content in contents])


def test_a_long_token_that_almost_matches_everywhere_takes_linear_time():
    # Trying the token at every place would take 2 * 10**11 steps.
    token, text = AddedToken("a" * 99_999 + "b"), "a" * 2_000_000
    assert found(text + "b", token) == [text[:-99_999], 0]
