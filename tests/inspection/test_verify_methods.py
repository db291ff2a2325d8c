"""What the newer methods make must run and export like any other tokenizer."""

from functools import cache

import pytest

import isotok
from isotok.formats import exports
from isotok.pruning import prune
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers
from tests.helpers.command_line import call
from tests.helpers.trained import checks, train, trained


def extended(preset, **keys):
    corpus = corpora.documents(60, seed=3, languages=("hi", "en"))
    return isotok.train(corpus=corpus, extend={"base": trained(preset), "add": 100, **keys})


def pruned(preset):
    return prune(trained(preset), to=800, data=corpora.documents(60, seed=3))


def by_parity():
    source = {"data": corpora.records(120), "group_by": "lang"}
    return train("multilingual", corpus=[source], parity={"ratios": {"hi": 2}})


# With the run times, besides tokenizers and transformers, that each must agree with.
METHODS = {
    "extend": (lambda: extended("llama3"), ["tiktoken", "llama.cpp"]),
    "extend with marks": (
        lambda: extended("gpt2", split="marks", scripts="Devanagari"),
        ["tiktoken"],
    ),
    "extend characters": (lambda: extended("llama2"), ["sentencepiece", "llama.cpp"]),
    "superwords": (lambda: train("multilingual", superwords={"after": 700}), ["tiktoken"]),
    "parity": (by_parity, ["tiktoken", "llama.cpp"]),
    "character boundaries": (
        lambda: train("multilingual", character_boundaries=True),
        ["tiktoken", "llama.cpp"],
    ),
    "prune": (lambda: pruned("llama3"), ["tiktoken", "llama.cpp"]),
    "prune characters": (lambda: pruned("llama2"), ["sentencepiece", "llama.cpp"]),
    "prune unigram": (lambda: pruned("t5"), ["sentencepiece", "llama.cpp"]),
    "padding": (
        lambda: train("gemma", corpus=["ab ab"], vocab_size=280, on_shortfall="pad"),
        ["sentencepiece", "llama.cpp"],
    ),
}
NOT_IN_GIGATOKEN = ("extend with marks", "superwords", "prune unigram")


@cache
def made(method):
    return METHODS[method][0]()


def verified(method, tmp_path, count):
    made(method).save(tmp_path / "out")
    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.documents(count, seed=5))
    return checks(call("verify", tmp_path / "out", "--data", data), "ok")


@pytest.mark.parametrize("method", METHODS)
def test_as_in_tokenizers(method):
    ours = made(method)
    theirs = peers.theirs_of(ours)
    for compare in (peers.assert_same_ids, peers.assert_same_offsets, peers.assert_same_text):
        compare(ours, theirs, peers.texts()[:60])


@pytest.mark.parametrize("method", METHODS)
def test_in_every_run_time_in_python(method, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    others = [name for name in METHODS[method][1] if name != "llama.cpp"]
    others += ["gigatoken"] if method not in NOT_IN_GIGATOKEN else []
    assert verified(method, tmp_path, 100) == ["manifest", "tokenizers", "transformers", *others]


@pytest.mark.runtimes
@pytest.mark.parametrize("method", METHODS)
def test_in_llama_cpp(method, tmp_path):
    assert ("llama.cpp" in verified(method, tmp_path, 6)) == ("llama.cpp" in METHODS[method][1])


def test_superwords_keep_their_spaces_in_vocabulary_files(tmp_path):
    tokenizer = made("superwords")
    assert any("Ġ" in token.strip("Ġ") for token in tokenizer.vocab)
    for name, content in exports.render("vocab", tokenizer.parsed).items():
        (tmp_path / name).write_bytes(content)
    pattern = tokenizer.document["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    back = isotok.Tokenizer.from_bpe(
        tmp_path / "vocab.json", tmp_path / "merges.txt", pattern=pattern
    )
    assert back.encode_batch(peers.texts()) == tokenizer.encode_batch(peers.texts())


def test_refusals_come_before_training():
    corpus = iter(["never read"])
    with pytest.raises(isotok.ConfigError, match="compiled into"):
        train("gpt2", corpus=corpus, superwords={"after": 700}, export="gguf")
    base = trained("gpt2").document
    vocab = base["model"]["vocab"]
    first, second = list(vocab)[300:302]
    vocab[first], vocab[second] = vocab[second], vocab[first]
    with pytest.raises(isotok.ConfigError, match="order of the ids"):
        isotok.train(corpus=corpus, extend={"base": base, "add": 9}, export="tiktoken")
    assert list(corpus) == ["never read"]
