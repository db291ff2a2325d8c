"""`max_distinct_words`, and the warnings about words that are dropped."""

import json
import random
import statistics
import warnings
from collections import Counter
from itertools import pairwise

import pytest

import isotok
from isotok import word_table
from isotok.config import load
from isotok.word_table.planning import group_tables
from tests.counting.runs import SPLIT, counted, in_order, rows, write_words
from tests.helpers import corpora
from tests.reference.sampling import sample

LOCAL = {"executor": "local"}


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    return folder, write_words(folder, files=4)


def trained(**keys):
    """The tokenizer, and the warnings about dropped words."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tokenizer = isotok.train(run=LOCAL, on_shortfall="warn", **keys)
    said = [str(warning.message) for warning in caught]
    return tokenizer, [message for message in said if "max_distinct_words" in message]


@pytest.mark.parametrize(
    ("most", "run"),
    [(7, {}), (300, {"workers": 1}), (5000, {"shard_size": "4KB", "memory": "1MB"}), (10**6, {})],
)
def test_the_sample_is_the_reference_one_however_the_run_goes(words, most, run):
    folder, counts = words
    expected = sample(counts, most)
    assert len(expected) <= most
    assert rows(folder, run, max_distinct_words=most) == in_order(expected)


def test_words_are_sampled_after_the_weights_and_min_word_count(words, tmp_path):
    folder, counts = words
    others = write_words(tmp_path, files=1, seed=1)
    corpus = [{"path": folder, "weight": 0.25}, {"path": tmp_path, "weight": 3}]
    in_quarters = counts + Counter({word: 12 * n for word, n in others.items()})
    frequent = {word: n for word, n in in_quarters.items() if n >= 8}
    with pytest.warns(isotok.IsotokWarning, match="drops much"):
        found = rows(corpus, max_distinct_words=400, min_word_count=2)
    assert found == in_order(sample(frequent, 400))


def test_every_pairs_count_is_unbiased():
    dice, draws = random.Random(0), 80
    spelled = {bytes(dice.choices(b"abcd", k=dice.randint(2, 9))) for _ in range(600)}
    # Only rare words hold "xy", as only rare words hold Chinese.
    counts = {word: 1 + 300 // rank for rank, word in enumerate(sorted(spelled), 1)}
    counts |= {b"xy" + word: 1 for word in spelled}

    def pairs(table):
        total = Counter()
        for word, count in table:
            for pair in pairwise(word.partition(b"#")[0]):
                total[pair] += count
        return total

    # A different ending gives each word a new hash, and so draws a new sample.
    samples = [
        pairs(rows([{"data": [text]}], max_distinct_words=150))
        for draw in range(draws)
        for text in ["".join(f"{word.decode()}#{draw} " * n for word, n in counts.items())]
    ]
    for pair, true in pairs(counts.items()).items():
        found = [each[pair] for each in samples]
        error = statistics.stdev(found) / draws**0.5
        assert 0 < error < true / 20
        assert abs(statistics.mean(found) - true) < 3.5 * error


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_the_alphabet_is_that_of_the_whole_table(model):
    rare = [chr(0x4E00 + n) for n in range(300)]
    text = "common words " * 500 + " ".join(f"a{character}" for character in rare)
    keys = SPLIT | {"model": model, "vocab_size": 700, "max_distinct_words": 20}
    tokenizer, _ = trained(corpus=[{"data": [text]}], **keys)
    prefix = "##" if model == "wordpiece" else ""
    assert {prefix + character for character in rare} <= tokenizer.vocab.keys()


def test_extend_learns_what_the_reference_sample_teaches(words, tmp_path):
    folder, counts = words
    trained(corpus=folder, output=tmp_path, **SPLIT | {"model": "bpe", "vocab_size": 40})
    keys = {"extend": {"base": tmp_path, "add": 100}}
    as_text = ((word.decode() + " ") * count for word, count in sample(counts, 500).items())
    expected = trained(corpus=as_text, **keys)[0].vocab
    assert trained(corpus=folder, max_distinct_words=500, **keys)[0].vocab == expected
    assert trained(corpus=folder, **keys)[0].vocab != expected


def test_groups_share_the_words_so_that_a_small_one_stays_whole(words, tmp_path):
    folder, large = words
    small = write_words(tmp_path, files=1, words=100, seed=1)
    corpus = [{"path": folder, "name": "large"}, {"path": tmp_path, "name": "small"}]
    with counted(corpus) as (counts, dataset):
        config = load(SPLIT, corpus=corpus, max_distinct_words=1000)
        tables = group_tables(counts, dataset, config).tables
        assert word_table.plan_table(counts, dataset, config, True).size.words <= 1000
    assert tables["small"].to_dict() == small
    assert tables["large"].to_dict() == sample(large, 1000 - len(small))


@pytest.mark.parametrize(
    "keys",
    [{}, {"preset": "bert"}, {"preset": "t5"}, {"superwords": {"after": 300}}, {"parity": {}}],
    ids=str,
)
def test_a_sample_too_small_for_the_vocabulary_is_warned_of(keys):
    corpus = [{"data": corpora.records(1500), "group_by": "lang"}]
    keys = keys | {"corpus": corpus, "vocab_size": 1200}
    _, said = trained(max_distinct_words=200, **keys)
    assert "Raise max_distinct_words" in said[0]
    whole, said = trained(max_distinct_words=10**6, **keys)
    assert (whole.vocab, said) == (trained(**keys)[0].vocab, [])


def test_a_sample_that_is_large_enough_is_only_noted(words, tmp_path):
    keys = SPLIT | {"model": "bpe", "vocab_size": 100, "output": tmp_path}
    _, said = trained(corpus=words[0], max_distinct_words=5000, **keys)
    assert said == []
    assert 2500 < json.loads((tmp_path / "run.json").read_text())["distinct_words"] <= 5000


def test_min_word_count_warns_of_the_groups_that_lose_over_a_twentieth():
    texts = {
        "spared": "aa " * 95 + "bb cc dd ee ff",
        "harmed": "aa " * 94 + "gg hh ii jj kk ll",
        "shared": "mm",
        "sharing": "mm",
    }
    corpus = [{"data": [text], "name": name} for name, text in texts.items()]
    _, [said] = trained(corpus=corpus, min_word_count=2, **SPLIT)
    assert "drops much of the text: 6.0% of harmed. " in said
    assert trained(corpus=corpus, max_distinct_words=20, **SPLIT)[1] == []


def test_a_sample_of_no_words_is_refused(tmp_path):
    # Counts this high tie at the last threshold, which drops both words.
    (tmp_path / "a.tsv").write_text(f"b\t{2**64 - 1}\nc\t{2**64 - 1}\n")
    corpus = {"path": tmp_path / "a.tsv", "format": "counts"}
    with pytest.raises(isotok.ConfigError, match="No word is left with max_distinct_words 1"):
        trained(corpus=corpus, max_distinct_words=1, output=tmp_path / "out", vocab_size=300)
