"""From a word table to a Unigram vocabulary."""

import hashlib
import json
import math
import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest
import tokenizers

from isotok import models
from isotok.common.byte_level import FALLBACK_TOKENS, spell, unspell
from isotok.common.word_table import WordTable
from isotok.errors import ConfigError
from isotok.models.unigram import learner, threads
from isotok.progress import Progress
from tests.helpers import corpora
from tests.reference import unigram as reference


def count(documents, mark="▁"):
    return Counter(mark + word for document in documents for word in document.split())


WORDS = count(corpora.documents(150))


def learn_all(words, sizes, **options):
    table = words if isinstance(words, WordTable) else WordTable.of(words)
    options = models.Options("unigram", sizes, **{"given_tokens": ("<unk>",), **options})
    return models.learn(table, options, Progress())


def learn(words, size, **options):
    return learn_all(words, (size,), **options)[0]


def cut(vocabulary, word, **options):
    pieces = [("<unk>", 0.0), *zip(vocabulary.tokens, vocabulary.scores, strict=True)]
    return [token.value for token in tokenizers.models.Unigram(pieces, 0, **options).tokenize(word)]


@pytest.mark.parametrize(("seed", "learned"), [(0, 10), (1, 40), (2, 25)])
def test_equals_the_reference(seed, learned):
    words = count(corpora.documents(12, seed, languages=("ru",)))
    wanted = reference.train(words, learned, max_length=6)
    found = learn(words, 1 + len(wanted), max_token_length=6)
    assert dict(zip(found.tokens, found.scores, strict=True)) == pytest.approx(wanted, abs=3e-4)


@pytest.mark.parametrize(("count", "task"), [(1, 1 << 18), (2, 1000), (5, 97)])
def test_the_bits_are_fixed_however_the_work_is_shared(monkeypatch, count, task):
    monkeypatch.setattr(threads, "SYMBOLS_PER_TASK", task)
    monkeypatch.setattr(learner, "SEEDS", 2000)  # so that the search raises its floor
    found = learn(WORDS, 700, threads=count)
    digest = hashlib.sha256(json.dumps([found.tokens, found.scores]).encode()).hexdigest()
    assert digest[:16] == "120e0208a037f110"


def test_each_size_is_as_if_alone(monkeypatch):
    """These differ in their number of seeds, and in whether repeats are enough to fill them."""
    monkeypatch.setattr(learner, "SEEDS", 2000)
    sizes = (400, 401, 600, 1500, 9000, 10**5)
    together = learn_all(WORDS, sizes)
    assert together == [learn(WORDS, size) for size in sizes]
    assert [len(one.tokens) + 1 for one in together[:-1]] == list(sizes[:-1])


@pytest.mark.parametrize("size", range(13, 24))
def test_lands_on_the_exact_size(size):
    words = count(["abcdefghij abc abd bcd bce"], mark="")
    assert len(learn(words, size, given_tokens=("<pad>", "</s>", "<unk>")).tokens) == size - 3


def test_a_size_below_the_alphabet_names_the_minimum():
    with pytest.raises(ConfigError, match="minimum is 11"):
        learn({"abcdefghij": 1}, 5)


def test_a_corpus_that_cannot_fill_the_size_gives_all_it_has():
    assert sorted(learn({"abc": 1}, 100).tokens) == ["a", "abc", "b", "bc", "c"]
    assert learn({"a": 3}, 100).tokens == ["a"]


def test_a_frequent_word_is_one_piece():
    found = learn(count(["zebra"] * 1000 + ["cat", "cats", "car", "cart"]), 30)
    assert cut(found, "▁zebra") == ["▁zebra"]


def test_order_and_scores():
    found = learn(WORDS, 800)
    alphabet = sorted(set("".join(WORDS)))
    assert found.tokens[: len(alphabet)] == alphabet
    learned = list(zip(found.scores, found.tokens, strict=True))[len(alphabet) :]
    assert learned == sorted(learned, key=lambda pair: (-pair[0], pair[1].encode()))
    assert 0.95 < sum(map(math.exp, found.scores)) < 1.001


def test_scores_survive_the_loader():
    found = learn(WORDS, 800)
    vocab = [list(pair) for pair in zip(found.tokens, found.scores, strict=True)]
    loaded = tokenizers.Tokenizer.from_str(
        json.dumps({"model": {"type": "Unigram", "vocab": vocab}})
    )
    assert json.loads(loaded.to_str())["model"]["vocab"] == vocab


@pytest.mark.parametrize("limit", [1, 4, 8, 30])
def test_max_token_length_counts_characters(limit):
    found = learn({"абвгдежзийклмнопрстуфхцчшщъыьэюя": 3}, 200, max_token_length=limit)
    assert max(map(len, found.tokens)) == limit


def test_byte_level_holds_all_bytes_and_counts_length_in_them():
    found = learn({" héllo": 9, "किताब": 9}, 280, byte_level=True, max_token_length=7)
    assert found.tokens[:256] == list(spell(bytes(range(256))))
    assert max(len(unspell(token)) for token in found.tokens) == 7
    assert cut(found, spell(" héllo".encode())) == ["ĠhÃ©llo"]


def test_byte_fallback_comes_first_and_never_matches_text():
    found = learn({"<0x41>": 50, "ab": 9, "<0x42>a": 1}, 275, byte_fallback=True)
    assert found.tokens[:256] == list(FALLBACK_TOKENS)
    assert len(set(found.tokens)) == len(found.tokens) == 274
    assert cut(found, "abé", byte_fallback=True) == ["ab", "<0xC3>", "<0xA9>"]
    for literal in ("<0x41>", "<0x22>"):
        assert literal not in cut(found, literal, byte_fallback=True)


def test_the_spellings_of_the_block_are_not_learned():
    found = learn({"<s>": 50, "ab": 9, "x<s>": 5}, 11, given_tokens=("<unk>", "<s>", "x", "ab"))
    assert len(found.tokens) == 7
    assert not {"<s>", "x", "ab"} & set(found.tokens)


@pytest.mark.parametrize("option", [{"limit_alphabet": 3}, {"character_coverage": Decimal("0.9")}])
def test_characters_that_are_cut_part_their_neighbours(option):
    found = learn({"abXc": 5, "abYc": 5, "ab": 9, "c": 50}, 50, **option)
    assert found.tokens == ["a", "b", "c", "ab"]


def test_initial_characters_are_kept_with_a_score():
    found = learn({"ab": 5}, 50, initial_alphabet=("é",))
    assert found.tokens == ["a", "b", "é", "ab"]
    assert all(-30 < score <= 0 for score in found.scores)


def test_counts_near_the_limit_of_64_bits():
    found = learn({"abcd": 2**63, "abxy": 2**62, "pq": 1}, 11)
    assert found.tokens[8:] == ["abcd", "abxy"]


def test_fractional_weights_are_in_occurrences():
    table = WordTable.of(WORDS)
    assert learn(replace(table, counts=table.counts << 16, unit=1 << 16), 600) == learn(table, 600)


@pytest.mark.parametrize(("letters", "size", "tokens"), [("ACGT", 256, 2000), ("A", 17, 400)])
def test_a_huge_word(letters, size, tokens):
    word = "".join(random.Random(0).choices(letters, k=300_000))
    found = learn({word: 1}, size, threads=2)
    assert len(cut(found, word[:6400])) <= tokens
