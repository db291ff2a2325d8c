"""`extend`, `superwords`, `parity` and several sizes, from a config to a loaded file."""

import json
from functools import cache

import pyarrow as pa
import pytest

import isotok
from isotok import ConfigError
from isotok.common.byte_level import unspell
from tests.helpers import corpora, golden
from tests.helpers.peer_tokenizers import theirs_of

ENGLISH = corpora.documents(200, languages=("en",))
HINDI = corpora.documents(200, languages=("hi",))
BY_LANGUAGE = [{"data": pa.Table.from_pylist(corpora.records(400)), "group_by": "lang"}]


@cache
def base(preset):
    return isotok.train(corpus=iter(ENGLISH), preset=preset, vocab_size=700)


def extended(preset, **extend):
    keys = {"base": base(preset), "add": 150} | extend
    return isotok.train(corpus=iter(HINDI + ENGLISH), extend=keys)


def length(tokenizer, texts):
    return sum(map(len, theirs_of(tokenizer).encode_batch(texts, add_special_tokens=False)))


@pytest.mark.parametrize("preset", ["gpt2", "llama3", "llama2"])
def test_extend_moves_no_id_and_reaches_every_new_token(preset):
    old, new = base(preset), extended(preset)
    assert old.vocab.items() <= theirs_of(new).get_vocab().items()
    old_ids = json.loads(new.files["new_ids.json"])["old_ids"]
    assert list(old_ids) == [str(id) for id in range(700, 850)]
    old_model, new_model = theirs_of(old).model, theirs_of(new).model
    for id, parts in old_ids.items():
        token = new.get_token(int(id))
        assert [piece.id for piece in new_model.tokenize(token)] == [int(id)]
        assert [piece.id for piece in old_model.tokenize(token)] == parts
    assert new.roles == old.roles
    assert new.decode(new.encode(HINDI[0]).ids) == HINDI[0]


@pytest.mark.parametrize("preset", ["gpt2", "llama3", "qwen2", "o200k"])
def test_extending_one_script_leaves_ascii_alone(preset):
    old, new = base(preset), extended(preset, scripts="Devanagari", split="marks")
    texts = [text.encode("ascii", "ignore").decode() for text in ENGLISH]
    for text in texts:
        assert theirs_of(new).encode(text).ids == theirs_of(old).encode(text).ids
    assert len(new) == 850
    assert length(new, HINDI) < length(old, HINDI) / 3


def test_extend_keeps_the_split_unless_asked():
    assert extended("gpt2").document["pre_tokenizer"] == base("gpt2").document["pre_tokenizer"]
    asked = extended("gpt2", split="o200k").document["pre_tokenizer"]
    assert asked == base("o200k").document["pre_tokenizer"]


def test_extend_pads_after_the_new_tokens():
    keys = {"base": base("gpt2"), "add": 3}
    new = isotok.train(corpus=iter(["\x01\x02"]), extend=keys, on_shortfall="pad")
    assert [new.get_token(id) for id in (700, 701, 702)] == ["āĂ", "<|padding_0|>", "<|padding_1|>"]


@pytest.mark.parametrize(
    ("preset", "extend", "message"),
    [
        ("gpt2", {"scripts": "devanagri"}, "Did you mean 'Devanagari'"),
        ("gpt2", {"split": "mark"}, "Did you mean 'marks'"),
        ("gpt2", {"split": r"\p{N}{1,3}+"}, "read .* differently"),
        ("llama2", {"split": "marks"}, "byte-level"),
    ],
)
def test_what_extend_refuses(preset, extend, message):
    with pytest.raises(ConfigError, match=message):
        extended(preset, **extend)


def test_superwords_span_words_only_after_the_given_size():
    settings = {"after": 700, "max_words": 2}
    plain = isotok.train(corpus=iter(ENGLISH), vocab_size=1500)
    spanning = isotok.train(corpus=iter(ENGLISH), vocab_size=1500, superwords=settings)
    words = [len(unspell(spanning.get_token(id)).split()) for id in range(1498)]
    assert (max(words[:698]), max(words)) == (1, 2)
    assert length(spanning, ENGLISH) < length(plain, ENGLISH)
    for text in corpora.documents(30):
        assert list(spanning.encode(text).ids) == theirs_of(spanning).encode(text).ids
        assert spanning.decode(spanning.encode(text).ids) == text


def test_parity_evens_out_the_cost_of_parallel_text():
    texts = {lang: corpora.documents(6, 9, (lang,)) for lang in corpora.LANGUAGES}
    rows = [{"lang": lang, "text": "".join(texts[lang])[:900]} for lang in texts]

    def spread(**keys):
        tokenizer = isotok.train(corpus=BY_LANGUAGE, vocab_size=1500, **keys)
        costs = [length(tokenizer, [row["text"]]) for row in rows]
        return max(costs) / min(costs)

    parallel = [{"data": pa.Table.from_pylist(rows), "group_by": "lang"}]
    assert spread(parity={"text": parallel}) < 0.8 * spread()


@pytest.mark.parametrize("preset", ["gpt2", "llama3"])
@pytest.mark.parametrize("parity", [None, {"after": 20}])
@pytest.mark.parametrize("after", [700, 800])
def test_extend_with_superwords(preset, parity, after):
    old, superwords = base(preset), {"after": after, "max_words": 2}
    keys = {"extend": {"base": old, "add": 300, "split": "marks"}, "parity": parity}
    new = isotok.train(keys, corpus=BY_LANGUAGE, superwords=superwords)
    theirs = theirs_of(new)
    assert old.vocab.items() <= theirs.get_vocab().items()
    words = {id: len(unspell(new.get_token(id)).split()) for id in range(700, 1000)}
    assert all(words[id] <= 1 for id in range(700, after))
    assert max(words.values()) == 2
    for id, parts in json.loads(new.files["new_ids.json"])["old_ids"].items():
        assert [piece.id for piece in theirs.model.tokenize(new.get_token(int(id)))] == [int(id)]
        assert "".join(map(old.get_token, parts)) == new.get_token(int(id))
    for text in [*corpora.documents(30), "a  1 \n\n 22 b ", "   "]:
        assert list(new.encode(text).ids) == theirs.encode(text).ids
        assert new.decode(new.encode(text, add_special_tokens=False).ids) == text
    options = json.loads(new.files["manifest.json"])["options"]
    assert (options["superwords"], options.get("parity")) == (superwords, parity)
    assert options["extend"] == {"add": 300, "split": "marks"}


def test_superwords_cut_numbers_as_a_gpt2_base_does():
    old = isotok.train(corpus=iter(["in 2019"] * 5), preset="gpt2", vocab_size=262)
    keys = {"extend": {"base": old, "add": 9}, "superwords": {"after": len(old)}}
    new = isotok.train(keys, corpus=iter(ENGLISH))
    assert new.encode("in 2019").ids == old.encode("in 2019").ids


def test_superwords_keep_to_the_scripts_of_extend():
    extend = {"base": base("llama3"), "add": 600, "scripts": "Devanagari", "split": "marks"}
    new = isotok.train(corpus=iter(HINDI + ENGLISH), extend=extend, superwords={"after": 800})
    texts = [unspell(new.get_token(id)) for id in range(700, 1300)]
    assert any(len(text.split()) > 1 for text in texts)
    assert all(byte == 32 or byte > 127 for text in texts for byte in text)


@pytest.mark.parametrize(
    ("preset", "after", "message"),
    [
        ("gpt2", 699, "base's tokens. Make it at least 700"),
        ("gpt2", 750, "less than 750"),
        ("llama2", 700, "works on characters"),
    ],
)
def test_what_extend_with_superwords_refuses(preset, after, message):
    extend = {"base": base(preset), "add": 50}
    with pytest.raises(ConfigError, match=message):
        isotok.train(corpus=iter(ENGLISH), extend=extend, superwords={"after": after})


def test_a_base_with_a_split_of_its_own_takes_superwords():
    old = extended("gpt2", split=r" ?\w+|\W")
    extend, keys = {"base": old, "add": 50}, {"superwords": {"after": 860}}
    new = isotok.train(keys, corpus=iter(ENGLISH), extend=extend)
    assert old.vocab.items() <= new.vocab.items()
    assert length(new, ENGLISH) < length(old, ENGLISH)


@pytest.mark.parametrize(
    ("preset", "superwords"), [("llama2", None), ("o200k", None), ("o200k", 900), (None, 1000)]
)
def test_parity_evens_out_costs_with_extend_and_superwords(preset, superwords):
    texts = {lang: "".join(corpora.documents(6, 9, (lang,)))[:900] for lang in corpora.LANGUAGES}
    parallel = [{"data": [text], "name": lang} for lang, text in texts.items()]
    keys = {"extend": {"base": base(preset), "add": 800}} if preset else {"vocab_size": 1500}
    keys["superwords"] = superwords and {"after": superwords}

    def worst(**parity):
        tokenizer = isotok.train(keys, corpus=BY_LANGUAGE, **parity)
        return max(length(tokenizer, [text]) for text in texts.values())

    assert worst(parity={"text": parallel}) < worst()


def test_a_higher_ratio_gives_a_group_more_merges():
    def cost(ratio):
        parity = {"ratios": {"hi": ratio}}
        return length(isotok.train(corpus=BY_LANGUAGE, vocab_size=900, parity=parity), HINDI)

    assert cost(3) < cost(1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"superwords": {"after": 900}}, "less than 900"),
        ({"superwords": {"after": 256}, "preset": "gpt2"}, "vocabulary size.*at least 257"),
        ({"parity": {"ratios": {"/a.txt": 2}}, "corpus": ["/a.txt", "/b.txt"]}, "a `name`"),
        ({"superwords": {"after": 500}, "preset": "llama2"}, "byte-level"),
        ({"parity": {"ratios": {"hin": 2}}}, "Did you mean 'hi'"),
        ({"parity": {"text": [{"data": ["a"], "name": "en"}]}}, "'ar' has no parallel text"),
        ({"parity": {}, "corpus": [{"data": ENGLISH}]}, "two groups"),
        ({"parity": {}, "model": "unigram"}, "parity is for bpe"),
    ],
)
def test_what_superwords_and_parity_refuse(keys, message):
    with pytest.raises(ConfigError, match=message):
        isotok.train({"corpus": BY_LANGUAGE, "vocab_size": 900} | keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"preset": "gpt2"},
        {"preset": "gpt2", "compat": "huggingface"},
        {"preset": "bert"},
        {"preset": "t5"},
        {"preset": "words"},
        {"superwords": {"after": 600}},
        {"parity": {"after": 500}},
        {"parity": {"after": 500}, "superwords": {"after": 600}},
    ],
    ids=str,
)
def test_each_of_several_sizes_equals_that_size_alone(keys, tmp_path):
    isotok.train(keys, corpus=BY_LANGUAGE, vocab_size=[1100, 700], output=tmp_path / "both")
    for size in ("700", "1100"):
        isotok.train(keys, corpus=BY_LANGUAGE, vocab_size=int(size), output=tmp_path / size)
        assert golden.hashes_in(tmp_path / "both" / size) == golden.hashes_in(tmp_path / size)


@pytest.mark.parametrize(
    ("key", "value"), [("added_tokens", []), ("byte_fallback", False), ("normalizer", None)]
)
def test_extend_refuses_even_an_empty_value_for_what_the_base_sets(key, value):
    with pytest.raises(ConfigError, match=f"keeps the base's {key}"):
        isotok.train({key: value}, corpus=iter(HINDI), extend={"base": base("llama2"), "add": 5})
