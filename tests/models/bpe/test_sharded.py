"""The comparisons with the naive versions and with `tokenizers`, over shards and with a resume."""

import json
import random
from contextlib import closing, suppress
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from isotok import models
from isotok.common.word_table import WordTable
from isotok.config.run import Run
from isotok.engine.threads import ThreadExecutor
from isotok.engine.workers import ThreadWorkers
from isotok.models import Groups, Options
from isotok.models.tables import TableInParts
from isotok.progress import Progress
from isotok.word_table.table_shards import Sharding
from tests.models.bpe import test_huggingface, test_methods, test_plain
from tests.reference.bpe import Bpe

COMPARISONS = {
    "plain": test_plain.test_equals_the_reference,
    "boundaries": lambda seed, _: test_plain.test_character_boundaries(seed),
    "extend": lambda seed, _: test_methods.test_extension(seed),
    "superwords": lambda seed, _: test_methods.test_superwords(seed),
    "parity": lambda seed, _: test_methods.test_parity(seed),
    "all three": lambda seed, _: test_methods.test_combinations("extend superwords parity", seed),
    "huggingface": lambda seed, _: test_huggingface.test_bpe(seed),
    "huggingface wordpiece": lambda seed, _: test_huggingface.test_wordpiece(seed),
}
LEARN = models.learn


@pytest.fixture(scope="module")
def engine():
    with closing(ThreadExecutor(2)) as executor, closing(ThreadWorkers(Run(workers=1))) as workers:
        yield executor, workers


def sharded(table, count, engine):
    def blocks(_):
        for first in range(3):
            yield 0, table.take(np.arange(first, len(table), 3))

    ((_, stored),) = engine[0].produce(blocks, [None])
    as_it_is = SimpleNamespace(apply=lambda block: block, unit=table.unit)
    return Sharding(count, 0, *engine).tables([block for _, block in stored], [as_it_is])[0]


def over_shards(count, engine):
    def each(tables):
        return tables and {name: sharded(table, count, engine) for name, table in tables.items()}

    def learn(table, options, progress, groups=None, checkpoint=None):
        groups = groups and Groups(each(groups.tables), each(groups.parallel))
        return LEARN(sharded(table, count, engine), options, progress, groups, checkpoint)

    return learn


class Killed(Exception):
    pass


class Dying:
    """A checkpoint that is saved at every chance, and ends the run after some saves."""

    def __init__(self):
        self.saved, self.saves_left = "[]", 0

    def load(self):
        return json.loads(self.saved)

    def is_due(self):
        return True

    def save(self, stages):
        self.saved = json.dumps(stages)
        self.saves_left -= 1
        if not self.saves_left:
            raise Killed


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_any_number_of_shards(name, count, engine, monkeypatch):
    monkeypatch.setattr(models, "learn", over_shards(count, engine))
    for seed in range(40 if name == "plain" else 4):
        COMPARISONS[name](100 * count + seed, monkeypatch)


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_table_in_parts(name, monkeypatch):
    monkeypatch.setattr("isotok.models.tables.GROUPED_BYTES", 400)

    def learn(table, *others):
        def gather():
            return [table.take(np.arange(first, len(table), 5)[::-1]) for first in range(5)]

        return LEARN(TableInParts(gather, table.unit), *others)

    monkeypatch.setattr(models, "learn", learn)
    for seed in range(5):
        COMPARISONS[name](seed, monkeypatch)


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_run_that_is_killed_again_and_again(name, engine, monkeypatch):
    monkeypatch.setattr("isotok.models.bpe.most_frequent._PAIRS_TO_A_CALL", 3)
    monkeypatch.setattr("isotok.models.bpe.huggingface._PAIRS_TO_A_CALL", 3)
    dice, kills = random.Random(name), []

    def learn(table, options, progress, groups=None):
        checkpoint = Dying()
        for saves in (dice.randint(1, 5), dice.randint(1, 30), dice.randint(1, 90), -1):
            checkpoint.saves_left = saves
            with suppress(Killed):
                learn = dice.choice([LEARN, LEARN, over_shards(2, engine)])
                return learn(table, options, progress, groups, checkpoint)
            kills.append(saves)
        raise AssertionError("the last run is never killed")

    monkeypatch.setattr(models, "learn", learn)
    for seed in range(12 if "huggingface" in name else 4):
        COMPARISONS[name](seed, monkeypatch)
    assert len(kills) > 2


@pytest.mark.parametrize("seed", range(12))
def test_nothing_but_ties(seed, engine):
    """All words count the same, so a new pair often ties with the next old one and beats it."""
    dice = random.Random(seed)
    letters = "abcdefghijklmnopqrstuvwxyz"[: dice.choice([4, 12, 26])]
    counts = {"".join(dice.sample(letters, dice.randint(2, 4))).encode(): 2 for _ in range(60)}
    learn = over_shards([1, 2, 3, 7][seed % 4], engine)
    (found,) = learn(WordTable.of(counts), Options("bpe", (150,)), Progress())
    assert found.merges == Bpe().train(counts, 150).merges


def test_pairs_that_do_not_overlap_share_a_round(engine):
    pairs = zip(range(0x400, 0x600, 2), range(0x401, 0x600, 2), strict=True)
    table = WordTable.of({chr(a) + chr(b): a for a, b in pairs})
    before = engine[1].rounds
    (found,) = over_shards(3, engine)(table, Options("bpe", (768,)), Progress())
    assert len(found.merges) == 256
    assert engine[1].rounds - before < 10


def test_pairs_that_lead_their_neighbours_are_merged_early(engine):
    """In each word, the second pair comes straight after the first, which it overlaps."""
    words = ["".join(map(chr, range(first, first + 3))) for first in range(0x400, 0x700, 3)]
    counts = {word.encode(): 1000 - 2 * n for n, word in enumerate(words)}
    counts |= {word[:2].encode(): 1 for word in words}
    before = engine[1].rounds
    (found,) = over_shards(3, engine)(WordTable.of(counts), Options("bpe", (1280,)), Progress())
    assert found.merges == Bpe().train(counts, 1280).merges
    assert engine[1].rounds - before < len(words) / 4


@pytest.mark.parametrize("seed", range(6))
def test_an_early_merge_whose_name_is_taken_is_taken_back(seed, engine):
    dice = random.Random(seed)
    letters = "abcdefghijklmnopqrstuvwxyz"
    counts = {"".join(dice.sample(letters, 4)).encode(): dice.randint(2, 10**6) for _ in range(99)}
    # The prediction does not know which tokens end a word, and so get the suffix.
    merges = Bpe(suffix="/").train(counts, 200).merges
    settings = {"suffix": "/", "given_tokens": tuple(map("".join, merges[seed + 3 :: 7]))}
    options = Options("bpe", (300,), **settings)
    (found,) = over_shards(2, engine)(WordTable.of(counts), options, Progress())
    assert found.merges == Bpe(**settings).train(counts, 300).merges


def test_a_pair_that_is_rare_in_each_shard_and_frequent_in_all(engine):
    """The alphabet is large, so pairs pass a sieve."""
    others = map(chr, range(0x400, 0x540))
    counts = {f"ab{other}".encode(): 1 for other in others} | {b"cd": 319, b"ef": 318}
    options = Options("bpe", (330,), min_frequency=319)
    (found,) = over_shards(7, engine)(WordTable.of(counts), options, Progress())
    assert found.merges == [("a", "b"), ("c", "d")]


def test_counts_that_pass_64_bits_only_together_are_an_error(engine):
    table = WordTable.of({"".join(pair): 2**62 for pair in product("ab", "cd")})
    with pytest.raises(OverflowError):
        over_shards(7, engine)(table, Options("bpe", (300,), byte_level=True), Progress())


@pytest.mark.parametrize("seed", range(10))
def test_the_hashes_are_those_of_the_table(seed, engine):
    whole = WordTable.of(test_plain.random_counts(random.Random(seed), 300))
    table = sharded(WordTable(whole.words, whole.counts, unit=1 + seed), 1 + seed, engine)
    assert table.fingerprint() == WordTable(whole.words, whole.counts, 1 + seed).fingerprint()
    assert table.canonical_hash() == WordTable(whole.words, whole.counts, 1 + seed).canonical_hash()
    assert [table.count_at(rank) for rank in range(len(table))] == whole.counts.tolist()
