"""BPE and WordPiece against the naive version."""

import random
from collections import Counter

import pytest

from isotok import models
from isotok.common.word_table import WordTable
from isotok.models import Options
from isotok.models.bpe import most_frequent
from isotok.progress import Progress
from tests.reference.bpe import Bpe


def random_counts(dice, words=40):
    """Few letters, so that ties, runs and clashes of names are common."""
    letters = dice.choice(["ab", "abc", "a#", "ab#/", "aé語", "abcdefgh", "<>0x41"])
    return {
        "".join(dice.choices(letters, k=dice.choice([1, 2, 3, 5, 8, 20]))).encode(): dice.choice(
            [1, 1, 2, 3, 50, 2**33]
        )
        for _ in range(dice.randint(1, words))
    }


def random_settings(dice):
    byte_level = dice.random() < 0.4
    return {
        "given_tokens": dice.choice([(), ("<unk>",), ("ab", "a")]),
        "byte_level": byte_level,
        "byte_fallback": not byte_level and dice.random() < 0.3,
        "prefix": dice.choice(["", "", "##"]),
        "suffix": dice.choice(["", "", "/"]),
        "min_frequency": dice.choice([0, 0, 2, 4]),
        "max_token_length": dice.choice([None, None, 1, 3, 6]),
        "limit_alphabet": None if byte_level else dice.choice([None, None, 2]),
    }


def learn(counts, *sizes, model="bpe", groups=None, **settings):
    return models.learn(WordTable.of(counts), Options(model, sizes, **settings), Progress(), groups)


@pytest.mark.parametrize("seed", range(200))
def test_equals_the_reference(seed, monkeypatch):
    dice = random.Random(seed)
    counts, settings = random_counts(dice), random_settings(dice)
    # A floor that is far too high must cost only time.
    monkeypatch.setattr(most_frequent, "_FLOOR_DIVISOR", dice.choice([1, 160]))
    monkeypatch.setattr(most_frequent, "_LARGE_TABLE", 0)
    monkeypatch.setattr(most_frequent, "_EARLY_FLOOR_DIVISOR", [5, 30, 1000][seed % 3])
    # So must a floor that is raised too far, and often.
    monkeypatch.setattr(most_frequent, "_PAIRS_TO_A_CALL", [2, 1024][seed // 4 % 2])
    monkeypatch.setattr(most_frequent, "_PAIRS_TO_A_MERGE", 0.1)
    # Recounting takes over never, after some merges, or after the first.
    monkeypatch.setattr(most_frequent, "_BYTES_TO_AN_EARLY_MERGE", [0.001, 8, 32, 1024][seed % 4])
    expected = Bpe(**settings)
    words = expected.start(counts)
    size = len(expected.given_tokens) + len(expected.tokens) + dice.choice([0, 1, 10, 150])
    expected.grow(words, size)
    (found,) = learn(counts, size, **settings)
    assert found.tokens == expected.tokens
    assert found.merges == expected.merges


@pytest.mark.parametrize("scale", [1, 100, 255, 256, 10**4, 10**15])
def test_sifting_out_rare_pairs_loses_no_frequent_one(scale, monkeypatch):
    """With more than 256 tokens, pairs pass a sieve that rounds their counts."""
    dice = random.Random(scale)
    letters = [*"abcd" * 200, *map(chr, range(0x400, 0x520))]
    words = ["".join(dice.choices(letters, k=6)) for _ in range(150)] + letters
    counts = {word.encode(): dice.randint(1, 2 * scale) for word in words}
    monkeypatch.setattr(most_frequent, "_FLOOR_DIVISOR", 1)
    assert learn(counts, 450)[0].merges == Bpe().train(counts, 450).merges


@pytest.mark.parametrize("seed", range(3))
def test_threads_that_each_hold_some_words_equal_the_reference(seed):
    """One word is longer than a thread's share."""
    dice = random.Random(seed)
    counts = random_counts(dice) | {bytes(dice.choices(b"abc", k=30_000)): 1}
    counts |= {bytes(dice.choices(b"abcd", k=40)): dice.choice([1, 7, 2**33]) for _ in range(1000)}
    expected = Bpe(byte_level=True).train(counts, 276).merges
    for threads in (2, 3, 64):
        assert learn(counts, 276, byte_level=True, threads=threads)[0].merges == expected


def test_wordpiece_is_bpe_with_a_prefix_and_no_merges():
    counts = random_counts(random.Random(5), 200)
    (found,) = learn(counts, 80, model="wordpiece", prefix="##")
    assert (found.tokens, found.merges) == (Bpe(prefix="##").train(counts, 80).tokens, None)


@pytest.mark.parametrize("letters", ["a", "ab", "abcd"])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_long_words_shared_among_threads(letters, threads):
    dice = random.Random(0)
    counts = {"".join(dice.choices(letters, k=k)).encode(): 1 + k % 3 for k in (20_001, 9000, 77)}
    (found,) = learn(counts, 20, threads=threads)
    assert found.merges == Bpe().train(counts, 20).merges


def test_threads_and_wide_symbols_change_nothing():
    dice = random.Random(1)
    counts = Counter(
        "".join(dice.choices("abcdefghij", k=dice.randint(2, 16))) for _ in range(40_000)
    )
    narrow, wide = learn(counts, 3000, 70_000, threads=3)
    assert len(wide.tokens) == 70_000
    assert [narrow] == learn(counts, 3000)
    assert [wide] == learn(counts, 70_000)


def test_each_size_is_what_it_would_be_alone():
    counts = random_counts(random.Random(3), 200)
    sizes = (20, 21, 90, 10_000)
    assert learn(counts, *sizes) == [learn(counts, size)[0] for size in sizes]


def test_pair_counts_past_64_bits_are_an_error():
    with pytest.raises(OverflowError):
        learn({b"aaa": 2**63}, 10)


def is_one_piece_of_text(raw):
    whole = raw.decode(errors="replace").encode() == raw
    return whole or any(raw in character.encode() for character in "é語語話😀")


@pytest.mark.parametrize("seed", range(20))
def test_character_boundaries(seed):
    dice = random.Random(seed)
    counts = Counter("".join(dice.choices(" aé語話😀", k=5)).encode() for _ in range(30))
    expected = Bpe(byte_level=True, allows=is_one_piece_of_text).train(counts, 300)
    (found,) = learn(counts, 300, byte_level=True, character_boundaries=True)
    assert found.merges == expected.merges
