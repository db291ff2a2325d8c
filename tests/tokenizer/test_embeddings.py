"""`isotok.transfer_embeddings`."""

import itertools
import re

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import isotok
from isotok import InputError, transfer_embeddings
from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS, spell
from tests.helpers import corpora, peer_tokenizers
from tests.helpers.peer_tokenizers import ours_of, theirs_of
from tests.helpers.trained import trained

STYLES = ["gpt2", "llama2", "t5", "bert-cased"]


def sources(old, new):
    """For each new token, the old ones that its row is made of."""
    weights = transfer_embeddings(old, new, np.eye(len(old)))
    assert np.allclose(weights.sum(axis=1), 1)
    return {
        new.get_token(id): {old.get_token(part) for part in np.flatnonzero(row)}
        for id, row in enumerate(weights)
    }


def wordpiece(*tokens):
    vocab = {token: id for id, token in enumerate(["[UNK]", *tokens])}
    loader = Tokenizer(models.WordPiece(vocab))
    loader.normalizer = normalizers.BertNormalizer(lowercase=True)
    loader.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return ours_of(loader)


def sentencepiece(*pieces, fallback=False):
    pieces = ["<unk>", *pieces, *(FALLBACK_TOKENS if fallback else ())]
    loader = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0, fallback))
    loader.pre_tokenizer = pre_tokenizers.Metaspace()
    return ours_of(loader)


def byte_level(*tokens):
    vocab = {token: id for id, token in enumerate([*ALPHABET, *tokens])}
    loader = Tokenizer(models.BPE(vocab, [], ignore_merges=True))
    loader.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return ours_of(loader)


@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(STYLES, 2)))
def test_a_word_gets_the_mean_of_the_ids_that_the_old_tokenizer_gives_it(old, new):
    space = " " * (old == "gpt2")
    start = {"gpt2": "Ġ", "bert-cased": ""}.get(new, "▁")
    old, new = trained(old), trained(new)
    matrix = np.random.default_rng(0).normal(size=(len(old), 3))
    result, loader = transfer_embeddings(old, new, matrix), theirs_of(old)
    words = [token for token in new.vocab if re.fullmatch(start + "[a-z]{2,}", token)]
    assert len(words) > 20
    for token in words:
        word = token.removeprefix(start)
        ids = loader.encode(space + word, add_special_tokens=False).ids
        whole = old.get_id("▁" + word)  # Unigram may have a piece that it does not choose.
        ids = ids if whole is None else [whole]
        assert np.allclose(result[new.get_id(token)], matrix[ids].mean(axis=0)), token


def test_tokens_are_matched_by_their_text_and_not_their_spelling():
    bert = wordpiece("in", "##in", "##g", "g", ",", "##,")
    gpt = byte_level("Ġin", "in", "ing", "Ġing", "ĠIn", "Ġ,")
    t5 = sentencepiece("▁", "▁in", "in", "g", ",", "▁g,")
    found = sources(bert, gpt)
    assert [found[token] for token in ("Ġin", "in", "ing", "Ġing", "ĠIn", ",", "Ġ,")] == [
        {"in"}, {"##in"}, {"##in", "##g"}, {"in", "##g"}, {"in"}, {","}, {","},
    ]  # fmt: skip
    found = sources(gpt, bert)
    assert [found[token] for token in ("in", "##in", "g", ",")] == [
        {"Ġin"},
        {"in"},
        {"Ġ", "g"},
        {","},
    ]
    found = sources(t5, gpt)
    assert [found[token] for token in ("Ġ", "ing", "Ġing")] == [{"▁"}, {"in", "g"}, {"▁in", "g"}]
    assert sources(bert, t5)["▁g,"] == {"g", ","}


def test_parts_of_characters():
    cut_short = spell(" я".encode() + b"\xd0")
    gpt, llama = byte_level(cut_short), sentencepiece("▁я", "A", fallback=True)
    found = sources(llama, gpt)
    assert (found[cut_short], found["A"], found["B"]) == ({"▁я", "<0xD0>"}, {"A"}, {"<0x42>"})
    assert sources(gpt, llama)["<0xD0>"] == {spell(b"\xd0")}
    assert sources(byte_level(), gpt)[cut_short] == set(cut_short)
    assert sources(wordpiece("a", "b"), gpt)[spell(b"\xd0")] == {"[UNK]", "a", "b"}


def test_special_tokens_go_by_name_and_then_by_role():
    found = sources(trained("llama2"), trained("bert"))
    assert [found[token] for token in ("[UNK]", "[CLS]", "[SEP]")] == [{"<unk>"}, {"<s>"}, {"</s>"}]
    assert sources(trained("llama2"), trained("t5"))["</s>"] == {"</s>"}


@pytest.mark.parametrize("name", peer_tokenizers.NAMES)
def test_any_pipeline_keeps_its_own_rows_and_goes_with_any_other(name):
    one = peer_tokenizers.pair(name)[0]
    rows = np.arange(one.parsed.size, dtype=np.float32)
    assert np.array_equal(transfer_embeddings(one, one, rows), rows)
    other = byte_level("Ġthe", "ing", spell(b"a\xe0\xa4"), "ĊĊ")
    assert transfer_embeddings(one, other, rows).shape == (len(other),)
    assert np.isfinite(transfer_embeddings(other, one, np.ones(len(other)))).all()


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize("preset", STYLES)
def test_extending_and_pruning_keep_rows_to_the_bit(preset, tmp_path):
    old, texts, run = trained(preset), corpora.documents(40, 5), {"executor": "local"}
    padded = np.random.default_rng(0).normal(size=(len(old) + 64, 4)).astype(np.float16)
    isotok.train(corpus=iter(texts), extend={"base": old, "add": 30}, output=tmp_path, run=run)
    grown = transfer_embeddings(old, tmp_path, padded)
    assert (grown.shape, grown.dtype) == ((len(old) + 30, 4), np.float16)
    assert np.array_equal(grown[: len(old)], padded[: len(old)])
    small = isotok.prune(old, to=len(old) - 200, data=iter(texts), run=run)
    kept = [old.get_id(small.get_token(id)) for id in range(len(small))]
    assert np.array_equal(transfer_embeddings(old, small, padded), padded[kept])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(np.ones((8, 1200)), r"shape \(8, 1200\).*1,200 ids"), (np.ones((1200, 8), int), "floats")],
)
def test_a_wrong_matrix_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        transfer_embeddings(trained("gpt2"), trained("t5"), matrix)


def test_a_last_added_token_may_lack_a_row():
    old = trained("gemma")
    document = old.document
    document["added_tokens"].append({"id": len(old), "content": "<soft>", "special": True})
    wider = ours_of(document)
    matrix = np.random.default_rng(0).normal(size=(len(old), 4))
    found = isotok.transfer_embeddings(wider, wider, matrix)
    assert np.array_equal(found[:-1], matrix) and np.allclose(found[-1], matrix.mean(axis=0))
    with pytest.raises(isotok.InputError, match="first 1,200 ids"):
        isotok.transfer_embeddings(wider, wider, matrix[:-1])
