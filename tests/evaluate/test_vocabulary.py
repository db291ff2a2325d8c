"""What is said of the tokens themselves."""

import json

import pytest
import tokenizers

from isotok.common.byte_level import spell
from isotok.errors import InputError
from isotok.evaluate import evaluate
from tests.helpers import corpora, peer_tokenizers
from tests.helpers.trained import train, trained
from tests.reference import evaluation as reference

SPLIT = tokenizers.pre_tokenizers.WhitespaceSplit()


def judged(model, texts, pre_tokenizer=SPLIT):
    loader = tokenizers.Tokenizer(model)
    loader.pre_tokenizer = pre_tokenizer
    return judged_of(peer_tokenizers.ours_of(loader), texts)


def judged_of(tokenizer, texts):
    return evaluate(tokenizer, iter(texts), run={"executor": "local"}).tokenizers[0]


def numbered(tokens):
    return {token: id for id, token in enumerate(tokens)}


def flagged(found, flag):
    return [entry.token for entry in found.entries if flag in entry.flags]


@pytest.mark.parametrize(("ignore_merges", "wanted"), [(False, ["abc", "cc"]), (True, [])])
def test_bpe_cannot_reach_what_an_earlier_merge_forestalls(ignore_merges, wanted):
    vocab = numbered(["a", "b", "c", "ab", "bc", "abc", "cc"])
    merges = [("a", "b"), ("b", "c"), ("a", "bc")]
    found = judged(tokenizers.models.BPE(vocab, merges, ignore_merges=ignore_merges), ["ab c"])
    assert flagged(found, "unreachable") == wanted
    assert found.vocabulary.unreachable_ids == [vocab[token] for token in wanted]
    assert flagged(found, "unused") == ["a", "b", "bc", "abc", "cc"]
    assert found.vocabulary.unused == 5


def test_unigram_cannot_reach_what_its_parts_outscore():
    pieces = [("<unk>", 0.0), ("a", -1.0), ("b", -1.0), ("ab", -3.0), ("ba", -1.5)]
    assert flagged(judged(tokenizers.models.Unigram(pieces, 0), ["a"]), "unreachable") == ["ab"]


@pytest.mark.parametrize("model", [tokenizers.models.WordPiece, tokenizers.models.WordLevel])
def test_a_token_that_the_split_cuts_is_unreachable(model):
    vocab = numbered(["?", "a", "ab", "a b"])
    assert flagged(judged(model(vocab, unk_token="?"), ["a"]), "unreachable") == ["a b"]


@pytest.mark.parametrize("name", ["prefix", "suffix", "fallback", "wordpiece", "whole words"])
def test_a_trainer_makes_no_unreachable_token(name):
    assert flagged(judged_of(peer_tokenizers.pair(name)[0], ["a"]), "unreachable") == []


def test_partial_characters_scripts_and_lengths():
    raw = [b"a", b"\xe4", b"\xb8", b"\xad", b"\xe4\xb8", "中".encode(), "aя".encode(), b"12"]
    model = tokenizers.models.BPE(numbered(map(spell, raw)), [])
    found = judged(model, ["aaa中"], tokenizers.pre_tokenizers.ByteLevel(False))
    assert found.vocabulary.partial_utf8_ids == [4]
    assert found.entries[4].text == r"\xe4\xb8"
    assert [entry.id for entry in found.vocabulary.longest[:2]] == [5, 6]
    assert [(s.script, s.tokens, s.share_of_uses) for s in found.vocabulary.scripts] == [
        ("Bytes", 4, 0.5),
        ("Common", 1, 0),
        ("Han", 1, 0),
        ("Latin", 1, 0.5),
        ("Mixed", 1, 0),
    ]


@pytest.mark.parametrize(("preset", "error"), [("gpt2", 1e-12), ("llama2", 1e-12), ("bert", 0.03)])
def test_compression_by_size_is_that_of_a_smaller_training(preset, error):
    texts = corpora.documents(40, seed=4)
    points = judged_of(trained(preset), texts).vocabulary.compression_by_size
    assert points[-1].size == len(trained(preset))
    for point in (points[0], points[-2]):
        smaller = judged_of(train(preset, vocab_size=point.size), texts)
        assert point.bytes_per_token == pytest.approx(smaller.total.bytes_per_token, rel=error)


def test_compression_by_size_of_unigram_is_near_that_of_its_likeliest_pieces():
    texts, ours = corpora.documents(40, seed=4), trained("t5")
    found = judged_of(ours, texts)
    point, document = found.vocabulary.compression_by_size[-2], ours.document
    vocab = document["model"]["vocab"]
    added = {token["content"] for token in document["added_tokens"]}
    learned = [entry for entry in vocab if len(entry[0]) > 1 and entry[0] not in added]
    for entry in learned[point.size - len(vocab) :]:
        entry[1] = -1e9
    tokens = reference.uses(tokenizers.Tokenizer.from_str(json.dumps(document)), texts).total()
    assert point.bytes_per_token == pytest.approx(found.total.bytes / tokens, rel=0.03)
    assert point.bytes_per_token < 0.97 * found.total.bytes_per_token


def test_the_mark_of_a_space_is_shown_as_one():
    entry = next(e for e in judged_of(trained("t5"), ["a"]).entries if e.token == "▁")
    assert (entry.text, entry.bytes) == (" ", 1)


def test_a_huge_id_is_refused():
    document = {"model": {"type": "WordLevel", "vocab": {"a": 0, "b": 2**30}, "unk_token": "a"}}
    with pytest.raises(InputError, match="'b' has id 1073741824"):
        judged_of(peer_tokenizers.ours_of(document), ["a"])
