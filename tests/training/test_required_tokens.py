"""`required_tokens` with each model and method, judged by `tokenizers`."""

import json

import pyarrow as pa
import pytest

import isotok
from isotok import ConfigError
from isotok.training import resuming
from tests.helpers import corpora, golden
from tests.helpers.peer_tokenizers import theirs_of

CORPUS = [{"data": pa.Table.from_pylist(corpora.records(60)), "group_by": "lang"}]
TEXTS = ["isotok", "the", "ᚠᚢᚦ", "z", "q" * 40]
NUMBERS = [*map(str, range(10)), *(f"{number:02}" for number in range(100))]
BYTES = {"split": {"digits": 2}}


def train(**keys):
    size = {} if "extend" in keys else {"vocab_size": 1000}
    return isotok.train({"required_tokens": [*TEXTS, {"digits": 2}]} | size | keys, corpus=CORPUS)


def assert_whole(tokenizer, texts=(*TEXTS, *NUMBERS)):
    theirs = theirs_of(tokenizer)
    added = theirs.get_added_tokens_decoder()
    for text in texts:
        [id] = theirs.encode(text, add_special_tokens=False).ids
        assert id not in added, text


@pytest.mark.parametrize(
    "keys",
    [
        BYTES,
        {"preset": "llama2", "limit_alphabet": 50},
        {"preset": "bert-cased", "limit_alphabet": 200},
        {"preset": "t5", "limit_alphabet": 200},
        BYTES | {"model": "unigram", "min_documents": 2},
        BYTES | golden.FEWEST,
        BYTES | {"min_documents": 2, "character_boundaries": True, "forbidden_tokens": "er"},
        BYTES | {"superwords": {"after": 700, "span": "letters"}, "parity": {"after": 20}},
    ],
    ids=str,
)
def test_each_text_is_one_ordinary_token_and_the_size_is_exact(keys):
    trained = train(**keys)
    assert len(trained) == 1000
    assert_whole(trained)


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "bert-cased", "t5"])
def test_extend_adds_them(preset):
    base = golden.english_base(preset)
    extended = train(extend={"base": base, "add": 300, "scripts": "Cyrillic"})
    assert len(extended) == len(base) + 300
    assert base.vocab.items() <= extended.vocab.items()
    assert_whole(extended)
    assert all(json.loads(extended.files["new_ids.json"])["old_ids"].values())


def test_they_go_on_merging_and_leave_numbers_aligned():
    trained = isotok.train(
        corpus=["x\n    \n    \n1234"] * 3,
        vocab_size=258 + 1100 + 3 + 1,
        split={"digits": 3, "digits_from": "right"},
        required_tokens=[{"digits": 3}, {"spaces": 4}],
    )
    assert theirs_of(trained).encode("1234567    ").tokens == ["1", "234", "567", "ĠĠĠĠ"]
    assert "ĊĠĠĠĠ" in trained.vocab


@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_each_of_several_sizes_is_as_if_trained_alone(model, tmp_path):
    train(**BYTES, model=model, vocab_size=[600, 1000], output=tmp_path)
    alone = train(**BYTES, model=model, vocab_size=600)
    assert (tmp_path / "600/tokenizer.json").read_bytes() == alone.files["tokenizer.json"]
    assert_whole(alone)


def test_a_run_resumes_from_its_saved_merges(tmp_path, monkeypatch):
    keys = {"extend": {"base": golden.english_base("llama2"), "add": 400}}
    expected, save = train(**keys), resuming.MergeCheckpoint.save

    def save_and_stop(checkpoint, stages):
        save(checkpoint, stages)
        if len(stages[0]["characters"]) == 20:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resuming.MergeCheckpoint, "is_due", lambda checkpoint: True)
        patch.setattr(resuming.MergeCheckpoint, "save", save_and_stop)
        train(**keys, run={"work_dir": str(tmp_path)})
    assert list((tmp_path / "merges").iterdir())
    assert train(**keys, run={"work_dir": str(tmp_path)}) == expected


@pytest.mark.parametrize(
    ("required", "keys", "message"),
    [
        ("a.b", {}, "'a.b' cannot be one token: the split divides it into 'a', '.b'"),
        ({"digits": 2}, {}, r"'00' cannot be one token.*`split: \{digits: 3\}`"),
        ({"spaces": 9}, {"split": {"max_run": 8}}, "the split divides it"),
        ({"spaces": 2}, {"preset": "bert"}, "the pipeline drops it"),
        ("a<|pad|>", {}, "holds a special or added token"),
        ("abc", {"forbidden_tokens": "bc"}, "forbidden_tokens forbids it"),
        ("abc", {"max_token_length": 2}, "Raise that to 3"),
        ("a" * 513, {}, "longer than 512 bytes"),
        ("a" * 101, {"preset": "bert"}, "over 100 characters"),
        ({"digits": 3}, {"preset": "llama3"}, "required tokens need at least 1358"),
        ({"digits": 2, "spaces": 2}, {}, "each as an entry of its own"),
        ("ab", {"preset": "words"}, "required_tokens is for bpe and wordpiece and unigram"),
        ("ab", {"compat": "huggingface"}, "have no required_tokens"),
    ],
)
def test_what_is_refused_before_the_corpus_is_opened(required, keys, message):
    with pytest.raises(ConfigError, match=message):
        isotok.train(keys, corpus="missing", vocab_size=1000, required_tokens=[required])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"vocab_size": 260, "required_tokens": "abcdefgh"}, "Raise it by at least 5"),
        ({"preset": "gemma", "required_tokens": "<0x41>"}, "No merges can make '<0x41>'"),
        ({"preset": "t5", "vocab_size": 150, "limit_alphabet": 20}, "too small for required"),
    ],
)
def test_what_is_refused_before_merging(keys, message):
    with pytest.raises(ConfigError, match=message):
        train(**keys)
