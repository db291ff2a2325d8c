"""`objective: fewest_tokens`, against a naive version and through `tokenizers`."""

import math
import random
from collections import Counter

import pytest
import tokenizers

import isotok
from isotok import models
from isotok.common.byte_level import FALLBACK_TOKENS, spell
from isotok.common.word_table import WordTable
from isotok.errors import ConfigError
from isotok.models.options import Superwords
from isotok.models.unigram import threads
from isotok.progress import Progress
from isotok.text.splits import byte_level_split
from tests.helpers import corpora
from tests.reference import fewest_tokens as reference

DOCUMENTS = corpora.documents(150)
WORDS = Counter(word for document in DOCUMENTS for word in document.split())
FEWEST = {"model": "unigram", "objective": "fewest_tokens"}


def learn(words, *sizes, learner="fewest_tokens", **options):
    table = words if isinstance(words, WordTable) else WordTable.of(words)
    return models.learn(table, models.Options(learner, sizes, **options), Progress())


def train(**keys):
    keys = {"preset": "multilingual", "run": {"executor": "local"}} | keys
    return isotok.train(corpus=iter(DOCUMENTS), **keys)


def random_words(seed, letters):
    dice = random.Random(seed)
    texts = ("".join(dice.choices(letters, k=dice.randint(1, 14))) for _ in range(60))
    return {text: dice.choice([1, 1, 2, 7, 30]) for text in texts}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("letters", "fixed", "options"),
    [
        ("aab", 2, {}),
        ("aaéé中中𝔘", 3, {"limit_alphabet": 3}),
        ("abé", 256, {"byte_level": True}),
        (
            "aab ",
            256,
            {"byte_level": True, "superwords": Superwords(byte_level_split("gpt2"), 257, 3)},
        ),
    ],
)
def test_equals_the_reference(seed, letters, fixed, options):
    words, size = random_words(seed, letters), fixed + 20
    [found] = learn(words, size, **options)
    [bpe] = learn(words, 8 * size, learner="bpe", **options)
    if options.get("byte_level"):
        words = {spell(word.encode()): count for word, count in words.items()}
    uses = reference.train(words, bpe.tokens[fixed:], 20)
    assert found.tokens[fixed:] == sorted(uses, key=lambda piece: -uses[piece])
    offsets = [
        score - math.log(uses[piece] + 0.5)
        for piece, score in zip(found.tokens[fixed:], found.scores[fixed:], strict=True)
    ]
    assert set(uses) != set(bpe.tokens[fixed:size])
    assert max(offsets) - min(offsets) <= 1 / 16


def test_tokenizers_takes_the_fewest_pieces_and_spells_the_rest_in_bytes():
    words = WORDS + Counter({"<0x41>": 1})
    [found] = learn(words, 900, byte_fallback=True, given_tokens=("<unk>",))
    assert len(found.tokens) == 899
    pieces = [("<unk>", 0.0), *zip(found.tokens, found.scores, strict=True)]
    model = tokenizers.models.Unigram(pieces, 0, byte_fallback=True)
    texts = set(found.tokens) - set(FALLBACK_TOKENS)
    for word in [*list(WORDS)[:300], "<0x41>", "".join(list(WORDS)[:12])]:
        assert len(model.tokenize(word)) == len(reference.shortest_cut(word, texts))
    assert [token.value for token in model.tokenize("ᚠ")] == ["<0xE1>", "<0x9A>", "<0xA0>"]


def test_each_size_is_as_if_alone_however_the_work_is_shared(monkeypatch):
    alone = [learn(WORDS, size, byte_level=True)[0] for size in (300, 500)]
    monkeypatch.setattr(threads, "SYMBOLS_PER_TASK", 997)
    assert learn(WORDS, 300, 500, byte_level=True, threads=3) == alone


def test_huge_weights_do_not_overflow():
    table = WordTable.of(random_words(0, "abc"))
    assert learn(WordTable(table.words, table.counts << 50, 1 << 50), 30) == learn(table, 30)


@pytest.mark.parametrize("words", [{}, {"a": 1}, {"abab": 3}])
def test_a_table_that_cannot_fill_the_size_gives_what_it_has(words):
    assert set(learn(words, 99)[0].tokens) == set(learn(words, 99, learner="bpe")[0].tokens)


@pytest.mark.parametrize("keys", [{}, {"superwords": {"after": 500}}, {"preset": "llama2"}])
def test_it_takes_fewer_tokens_than_bpe_and_gives_the_text_back(keys):
    bpe, fewest = (train(vocab_size=1000, **keys, **more) for more in ({}, FEWEST))
    assert len(fewest) == 1000
    assert [fewest.decode(fewest.encode(text).ids) for text in DOCUMENTS[:9]] == [
        bpe.decode(bpe.encode(text).ids) for text in DOCUMENTS[:9]
    ]
    lengths = [sum(len(each.encode(text).ids) for text in DOCUMENTS) for each in (fewest, bpe)]
    assert lengths[0] < lengths[1]


def test_the_rules_of_bpe_hold():
    [found] = learn(WORDS, 600, max_token_length=3, given_tokens=("<unk>", "ba"))
    assert max(map(len, found.tokens)) == 3
    assert "ba" not in found.tokens


def test_junk_stays_out():
    tokenizer = train(vocab_size=500, forbidden_tokens="a", min_documents=3, **FEWEST)
    assert len(tokenizer) == 500
    assert [token for token in tokenizer.vocab if "a" in token] == ["a", "<|pad|>"]


def test_what_cannot_work_is_refused_with_the_reason():
    with pytest.raises(ConfigError, match="Set `model: unigram`"):
        train(vocab_size=400, objective="fewest_tokens")
    with pytest.raises(ConfigError, match="would undo parity"):
        train(vocab_size=400, parity={"after": 1}, **FEWEST)
    with pytest.raises(ConfigError, match="vocab_size 5 is too small"):
        learn(WORDS, 5)


def test_a_result_is_extended_without_the_objective():
    base = train(vocab_size=400, **FEWEST)
    keys = {"extend": {"base": base, "add": 50}, "run": {"executor": "local"}}
    with pytest.raises(ConfigError, match="Remove objective"):
        isotok.train(keys | {"corpus": "data"}, objective="fewest_tokens")
    larger = isotok.train(keys | {"corpus": iter(DOCUMENTS)})
    savings = [len(base.encode(text).ids) - len(larger.encode(text).ids) for text in DOCUMENTS]
    assert min(savings) >= 0
    assert sum(savings) > 0
