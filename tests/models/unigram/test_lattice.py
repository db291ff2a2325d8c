"""The native loops against the naive reference."""

import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from isotok.common.word_table import WordTable
from isotok.models.unigram.estimate import log
from isotok.models.unigram.flat_words import FlatWords
from isotok.models.unigram.lattice import Lattice
from isotok.models.unigram.seeds import find_seeds
from tests.reference import unigram as reference

ALPHABET = "abé中😀"


class Pool(ThreadPoolExecutor):
    """Tells into how many tasks the last piece of work was split."""

    def map(self, function, *arguments):
        results = list(super().map(function, *arguments))
        self.tasks = len(results)
        return iter(results)


@pytest.fixture
def pool():
    with Pool(3) as pool:
        yield pool


def random_words(seed, count=40, longest=14, letters=ALPHABET):
    rng = random.Random(seed)
    odds = [3**-n for n in range(len(letters))]
    return {
        "".join(rng.choices(letters, odds, k=rng.randint(1, longest))): rng.choice(
            [1, 1, 2, 7, 900]
        )
        for _ in range(count)
    }


def lay_out(words, pool, max_length=16, limit=10**6):
    """The lattice, the count of each seed, and the weight of one occurrence."""
    text = FlatWords.of(WordTable.of(words), [ord(letter) for letter in ALPHABET], byte_level=False)
    symbols = len(ALPHABET) + 1
    seeds, positions = find_seeds(
        text, symbols, limit=limit, max_length=max_length, min_count=1, pool=pool, advance=int
    )
    return Lattice.of(text, symbols, seeds, positions), seeds.counts, float(text.unit)


def spell(lattice):
    learned = range(lattice.symbol_count, len(lattice.lengths))
    return [*ALPHABET, *("".join(ALPHABET[s - 1] for s in lattice.symbols_of(p)) for p in learned)]


@pytest.mark.parametrize("limit", [5, 60, 10**6])
@pytest.mark.parametrize("max_length", [1, 2, 16, 50])
def test_seeds_are_the_substrings_that_cover_most(pool, max_length, limit):
    words = random_words(max_length, longest=70)
    lattice, counts, unit = lay_out(words, pool, max_length, limit)
    wanted = reference.substrings(words, max_length)
    best = sorted(wanted, key=lambda piece: (-wanted[piece] * len(piece), piece.encode()))[:limit]
    assert spell(lattice)[len(ALPHABET) :] == sorted(best)
    assert (counts / unit).tolist() == [wanted[piece] for piece in sorted(best)]


@pytest.mark.parametrize(
    ("seed", "longest", "max_length", "least_exponent"),
    [(0, 14, 16, 10), (1, 14, 4, 30), (2, 1500, 6, 20), (3, 300, 60, 120), (4, 300, 3, 120)],
)
def test_expected_counts_agree_with_floating_point(pool, seed, longest, max_length, least_exponent):
    """Long words and improbable pieces go far below the smallest double."""
    words = random_words(seed, count=max(3, 600 // longest), longest=longest)
    lattice, _, unit = lay_out(words, pool, max_length)
    rng = np.random.default_rng(seed)
    kept = rng.random(len(lattice.lengths)) < 0.5
    kept[: lattice.symbol_count] = True
    lattice = lattice.keep(kept, pool)
    pieces = spell(lattice)
    probabilities = 2.0 ** -rng.uniform(4, least_exponent, len(pieces))
    wanted = reference.expected_counts(words, dict(zip(pieces, probabilities, strict=True)))
    found = lattice.expected_counts(np.append(1.0, probabilities), pool)[1:] / unit
    assert found.tolist() == pytest.approx(list(wanted.values()), rel=1e-8, abs=1e-6)


def test_no_piece_spans_a_character_outside_the_alphabet(pool):
    lattice, _, unit = lay_out({"abXab": 3, "Xa": 1}, pool)
    assert spell(lattice) == [*ALPHABET, "ab"]
    found = lattice.expected_counts(np.array([1, *[0.5] * 5, 0.25]), pool)[1:] / unit
    assert found.tolist() == [4, 3, 0, 0, 0, 3]


@pytest.mark.parametrize("seed", range(3))
def test_split_sizes_are_those_of_the_best_cut(pool, seed):
    lattice, _, _ = lay_out(random_words(seed), pool, max_length=8)
    pieces = spell(lattice)
    scores = np.random.default_rng(seed).integers(-9, -1, len(pieces) + 1)
    by_piece = dict(zip(pieces, scores[1:].tolist(), strict=True))
    wanted = [len(reference.best_split(piece, by_piece)) for piece in pieces[len(ALPHABET) :]]
    assert lattice.split_sizes(scores, pool).tolist() == wanted


def test_a_text_of_several_tasks_gives_the_sums_of_its_parts(pool):
    """No piece spans an X, so the reference needs only the few parts that stand between them."""
    rng = random.Random(0)
    choices = list(random_words(0))
    words = {"X".join(rng.choices(choices, k=8)): rng.randint(1, 5) for _ in range(12_000)}
    parts = Counter()
    for word, count in words.items():
        parts.update(word.split("X") * count)

    lattice, counts, unit = lay_out(words, pool)
    seeds = dict(zip(spell(lattice)[len(ALPHABET) :], (counts / unit).tolist(), strict=True))
    assert seeds == reference.substrings(parts, 16)
    best = sorted(seeds, key=lambda piece: (-seeds[piece] * len(piece), piece.encode()))[:60]
    assert spell(lay_out(words, pool, limit=60)[0])[len(ALPHABET) :] == sorted(best)

    kept = np.arange(len(lattice.lengths)) % 3 == 0
    kept[: lattice.symbol_count] = True
    lattice = lattice.keep(kept, pool)
    assert pool.tasks > 2
    pieces = spell(lattice)
    probabilities = 2.0 ** -np.random.default_rng(0).uniform(4, 10, len(pieces))
    wanted = reference.expected_counts(parts, dict(zip(pieces, probabilities, strict=True)))
    found = lattice.expected_counts(np.append(1.0, probabilities), pool)[1:] / unit
    assert pool.tasks > 2
    assert found.tolist() == pytest.approx(list(wanted.values()), rel=1e-8, abs=1e-4)


def test_split_sizes_of_several_tasks_stay_with_their_pieces(pool):
    word = "".join(random.Random(0).choices(ALPHABET, k=60_000))
    lattice, _, _ = lay_out({word: 1}, pool, max_length=8)
    pieces = spell(lattice)
    scores = np.random.default_rng(0).integers(-9, -1, len(pieces) + 1)
    by_piece = dict(zip(pieces, scores[1:].tolist(), strict=True))
    found = lattice.split_sizes(scores, pool)
    assert pool.tasks > 2
    sample = pieces[len(ALPHABET) :: 499]
    assert found[::499].tolist() == [len(reference.best_split(p, by_piece)) for p in sample]


def test_log_agrees_with_the_system():
    values = np.append(2.0 ** np.random.default_rng(0).uniform(-130, 3, 5000), [1, 0.5, 0.5**0.5])
    assert log(values).tolist() == pytest.approx(list(map(math.log, values)), rel=1e-14, abs=1e-15)
