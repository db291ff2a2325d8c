"""`extend` for each format, its special tokens, its split, and the table that it ends with."""

import json
import re
import warnings
from functools import cache

import pytest
import tokenizers
from tokenizers import pre_tokenizers

import isotok
from isotok import ConfigError, IsotokWarning
from isotok.dataset import excerpts
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.peer_tokenizers import ours_of, theirs_of

pytestmark = pytest.mark.filterwarnings("ignore:The corpus fills only")

ENGLISH, RUSSIAN, HINDI = (corpora.documents(120, languages=(name,)) for name in ("en", "ru", "hi"))
ASCII = [text.encode("ascii", "ignore").decode() + " in 2019" for text in ENGLISH[:40]]
LOCAL = {"executor": "local"}
BASES = {
    "unigram": {"preset": "t5"},
    "unigram-fallback": {"preset": "t5", "byte_fallback": True},
    "unigram-bytes": {"preset": "gpt2", "model": "unigram"},
    "wordpiece": {"preset": "bert-cased"},
    "bpe": {"preset": "llama2"},
}


@cache
def base(name):
    keys = BASES.get(name) or {"preset": name}
    return isotok.train(keys, corpus=iter(ENGLISH), vocab_size=700, run=LOCAL)


def extended(old, texts=RUSSIAN + ASCII, keys=None, **extend):
    extend = {"base": old, "add": 200} | extend
    return isotok.train(keys, corpus=iter(texts), extend=extend, run=LOCAL)


def ids(tokenizer, texts):
    return [one.ids for one in theirs_of(tokenizer).encode_batch(texts, add_special_tokens=False)]


def length(tokenizer, texts):
    return sum(map(len, ids(tokenizer, texts)))


def old_ids(tokenizer):
    return {
        int(id): old for id, old in json.loads(tokenizer.files["new_ids.json"])["old_ids"].items()
    }


def can_give(loader, id):
    """Whether the model gives the token for its own text, or after some first letter."""
    token = loader.id_to_token(id)
    words = [token]
    if token.startswith("##"):
        words = [first + token[2:] for first in "aeiouAEIOU0123456789"]
    return any(loader.model.tokenize(word)[-1].id == id for word in words)


@pytest.mark.parametrize("name", BASES)
def test_nothing_old_moves_and_all_that_is_new_is_reachable(name):
    old = base(name)
    new = extended(old, scripts="Cyrillic")
    loader = theirs_of(new)
    assert old.vocab.items() <= loader.get_vocab().items()
    if name.startswith("unigram"):
        assert new.document["model"]["vocab"][:700] == old.document["model"]["vocab"]
    assert all(can_give(loader, id) for id in range(700, 900))
    assert ids(new, ASCII) == ids(old, ASCII)
    assert ids(new, RUSSIAN) == [
        list(one.ids) for one in new.encode_batch(RUSSIAN, add_special_tokens=False)
    ]
    words = sorted(set(re.findall("[а-я]+", " ".join(RUSSIAN))))
    assert [new.decode(one) for one in ids(new, words)] == words
    assert length(new, words) < 0.8 * len("".join(words))
    assert list(old_ids(new)) == list(range(700, 900))
    assert all(parts and max(parts) < 700 for parts in old_ids(new).values())


@pytest.mark.parametrize("name", ["unigram", "wordpiece"])
def test_the_old_ids_of_a_new_token_spell_it(name):
    old = base(name)
    new = extended(old, ASCII, add=60)
    for id, parts in old_ids(new).items():
        first, *rest = map(old.get_token, parts)
        if old.roles["unk"] not in (first, *rest):
            assert first + "".join(part.removeprefix("##") for part in rest) == new.get_token(id)
    assert length(new, ASCII) < length(old, ASCII)


@pytest.mark.parametrize("name", BASES)
def test_added_tokens_past_the_model_stay_and_special_tokens_come_next(name):
    loader = theirs_of(base(name))
    loader.add_tokens(["<old>"])
    old = ours_of(loader)
    special = ["<ru>", {"content": "<end>", "lstrip": True}]
    texts = [f"<ru>{text} <end>" for text in RUSSIAN]
    new = extended(old, texts, special_tokens=special)
    loader = theirs_of(new)
    assert loader.get_vocab_size() == 901
    assert loader.encode("<old><ru> <end>", add_special_tokens=False).ids == [700, 701, 702]
    assert loader.decode([701, 702]) == ""
    assert not any("ru>" in new.get_token(id) for id in range(703, 901))
    assert old_ids(new)[701] == []


@pytest.mark.parametrize("name", ["unigram", "wordpiece", "gpt2"])
def test_special_tokens_alone_and_with_padding(name):
    alone = extended(base(name), add=1, special_tokens="<ru>")
    assert theirs_of(alone).get_vocab() == {**base(name).vocab, "<ru>": 700}
    padded = extended(base(name), ["ю"], {"on_shortfall": "pad"}, add=9, special_tokens="<ru>")
    tokens = [theirs_of(padded).id_to_token(id) for id in range(700, 709)]
    assert (tokens[0], tokens[1][:2] == "<|", tokens[-1][:9]) == ("<ru>", False, "<|padding")


def test_a_piece_that_a_unigram_base_lists_twice_keeps_both_ids():
    pieces = [("<unk>", 0.0), ("a", -2.0), ("a", -3.0), ("b", -2.0)]
    old = ours_of(tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0)))
    vocab = extended(old, ["ab"], add=1).document["model"]["vocab"]
    assert (list(map(tuple, vocab[:4])), vocab[4][0]) == (pieces, "ab")


@pytest.mark.parametrize(
    ("name", "extend", "message"),
    [
        ("unigram", {"special_tokens": "</s>"}, "already has '</s>', with id 1"),
        ("unigram", {"special_tokens": ["<a>", "<a>"]}, "listed twice"),
        ("unigram", {"special_tokens": ["<a>", "<b>"], "add": 1}, "at least 2"),
        ("wordpiece", {"split": "marks"}, "byte-level"),
        ("wordpiece", {"keys": {"superwords": {"after": 750}}}, "superwords"),
    ],
)
def test_what_is_refused(name, extend, message):
    with pytest.raises(ConfigError, match=message):
        extended(base(name), **extend)


def test_whole_words_cannot_be_extended():
    words = isotok.train(corpus=iter(ENGLISH), model="wordlevel", vocab_size=50, run=LOCAL)
    with pytest.raises(ConfigError, match=r"WordLevel.*like:"):
        extended(words)


@cache
def digits_first():
    """SmolLM2's split, on a vocabulary that has tokens of several digits."""
    loader = theirs_of(isotok.train(corpus=iter(ASCII), preset="gpt2", vocab_size=600, run=LOCAL))
    steps = [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    loader.pre_tokenizer = pre_tokenizers.Sequence(steps)
    return ours_of(loader)


def quietly_extended(old, texts, **extend):
    with warnings.catch_warnings(action="error", category=IsotokWarning):
        return extended(old, texts, **extend)


def test_the_hint_at_marks_is_worth_following():
    old, keys = digits_first(), {"scripts": "Devanagari", "add": 100}
    with pytest.warns(IsotokWarning, match="Set `split: marks`"):
        held_back = extended(old, HINDI + ASCII, {"on_shortfall": "warn"}, **keys)
    new = quietly_extended(old, HINDI + ASCII, split="marks", **keys)
    assert length(new, HINDI) < 0.8 * length(held_back, HINDI)
    assert ids(new, ASCII) == ids(old, ASCII)
    steps = new.document["pre_tokenizer"]["pretokenizers"]
    assert [step["type"] for step in steps] == ["Digits", "Split", "ByteLevel"]


def test_no_hint_where_marks_would_not_help():
    quietly_extended(digits_first(), RUSSIAN + HINDI, scripts="Cyrillic", add=50)
    quietly_extended(base("o200k"), HINDI, add=50)
    quietly_extended(base("wordpiece"), HINDI, add=50)


def test_a_split_that_changes_other_text_says_how_much():
    texts = [*ASCII[:7], "no digits", *(text + " क" for text in HINDI)]
    with pytest.warns(IsotokWarning, match="that have no Devanagari.*`split: marks`") as caught:
        new = extended(digits_first(), texts, scripts="Devanagari", split="o200k", add=50)
    pairs = zip(ids(digits_first(), texts[:8]), ids(new, texts[:8]), strict=True)
    assert f" {sum(old != now for old, now in pairs)} of the 8 " in str(caught[0].message)


def table_of(tmp_path, *options, corpus=None):
    rows = [{"text": text, "lang": "ru"} for text in RUSSIAN]
    rows += [{"text": text, "lang": "en"} for text in ASCII]
    path = corpora.write_jsonl(tmp_path / "docs.jsonl", rows)
    base("unigram").save(tmp_path / "base")
    config = {
        "corpus": corpus or [{"path": str(path), "group_by": "lang"}],
        "extend": {"base": str(tmp_path / "base"), "add": 100, "scripts": "Cyrillic"},
        "output": str(tmp_path / "out"),
        "run": LOCAL,
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    said = call("train", tmp_path / "config.yaml", *options).err
    title, _, *lines = re.search(r"(?s)Before and after.*\n\(all\)[^\n]*", said)[0].splitlines()
    cells = (re.split(r"  +", line.replace(",", "")) for line in lines)
    return title, {name: rest for name, *rest in cells}


def test_the_table_has_each_group_before_and_after(tmp_path):
    title, rows = table_of(tmp_path)
    assert title == "Before and after, on the training text:"
    old, new = base("unigram"), isotok.Tokenizer.load(tmp_path / "out")
    for group, texts in {"ru": RUSSIAN, "en": ASCII, "(all)": RUSSIAN + ASCII}.items():
        before, after = ids(old, texts), ids(new, texts)
        changed = sum(one != other for one, other in zip(before, after, strict=True))
        unknown = (sum(one.count(old.get_id("<unk>")) for one in x) for x in (before, after))
        assert rows[group][:2] == [str(length(old, texts)), str(length(new, texts))]
        assert rows[group][3:] == [f"{changed} of {len(texts)}", "{} to {}".format(*unknown)]

    call("count", tmp_path / "config.yaml", "-o", tmp_path / "counts.parquet")
    _, counted = table_of(tmp_path, corpus=str(tmp_path / "counts.parquet"))
    assert counted["(all)"][:2] == rows["(all)"][:2]


def test_the_table_is_of_held_out_text_or_of_a_sample(tmp_path, monkeypatch):
    title, rows = table_of(tmp_path, "--set", "holdout=0.2")
    assert "held-out" in title and 10 < int(rows["(all)"][3].split()[-1]) < 60
    monkeypatch.setattr(excerpts, "_SAMPLE_BYTES", 1000)
    title, rows = table_of(tmp_path, "--set", "run.shard_size=1000")
    assert "a sample" in title and 8 <= int(rows["(all)"][3].split()[-1]) < 60
    assert rows.keys() == {"en", "ru", "(all)"}


@pytest.mark.hub
@pytest.mark.parametrize(
    "name",
    [
        "FacebookAI/xlm-roberta-base",
        "google-t5/t5-small",
        "google-bert/bert-base-multilingual-cased",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_published_tokenizers(name):
    old = isotok.Tokenizer.load(name)
    split = {"split": "marks"} if old.pipeline.byte_level else {}
    new = extended(old, HINDI + ASCII, scripts="Devanagari", special_tokens="<hi>", **split)
    loader = theirs_of(new)
    assert old.vocab.items() <= loader.get_vocab().items()
    assert loader.token_to_id("<hi>") == len(old)
    assert ids(new, ASCII) == ids(old, ASCII)
    known = [id for id in loader.encode(HINDI[0]).ids if id > len(old)]
    assert len(known) > 10
    assert all(can_give(loader, id) for id in range(len(old) + 1, len(new)))
