"""Ids, offsets and decoded text, against `tokenizers`."""

import json
import random

import numpy as np
import pytest
import tokenizers

import isotok
from isotok.common.byte_level import ALPHABET
from isotok.common.strings import Strings
from isotok.tokenizer import bulk
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers

every_peer = pytest.mark.parametrize("name", peers.NAMES)


def both(model, **parts):
    document = {"version": "1.0", "model": model, **parts}
    return peers.ours_of(document), tokenizers.Tokenizer.from_str(json.dumps(document))


@every_peer
def test_ids(name):
    peers.assert_same_ids(*peers.pair(name), peers.texts() * 2)  # The second from the cache.


@every_peer
def test_offsets(name):
    peers.assert_same_offsets(*peers.pair(name), peers.texts())


@every_peer
def test_decoded_text(name):
    peers.assert_same_text(*peers.pair(name), peers.texts())


@pytest.mark.parametrize("name", ["roberta", "fallback", "wordpiece"])
def test_flags(name):
    ours, theirs = peers.pair(name)
    theirs = tokenizers.Tokenizer.from_str(theirs.to_str())
    theirs.encode_special_tokens = True
    flags = {"add_special_tokens": False, "parse_special_tokens": False}
    for text in peers.AWKWARD:
        expected = theirs.encode(text, add_special_tokens=False).ids
        result = ours.encode(text, **flags)
        assert list(result.ids) == [token.id for token in result.tokens] == expected
        assert ours.count_tokens(text, **flags) == len(expected)


@pytest.mark.parametrize("name", ["byte-level", "roberta", "fallback", "wordpiece", "unigram"])
@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_and_threads_change_nothing(name, threads, monkeypatch):
    ours, theirs = peers.pair(name)
    monkeypatch.setattr(bulk, "CHUNK_BYTES", 300)
    texts = ["".join(peers.texts()), *peers.texts(), "", "".join(corpora.documents(9)), ""]
    found = [list(result.ids) for result in ours.encode_batch(texts, threads=threads)]
    assert found == [encoding.ids for encoding in theirs.encode_batch(texts)]


@pytest.mark.parametrize("seed", range(24))
def test_random_merge_lists(seed):
    """In any order, with repeats, and with several ways to make one token."""
    dice = random.Random(seed)
    tokens, merges = ["a", "b", "c"], []
    for _ in range(25):
        merges.append(dice.choices(tokens[: dice.randint(3, len(tokens))], k=2))
        tokens.append("".join(merges[-1]))
    if seed % 2:
        dice.shuffle(merges)
    some_bytes = ["<0xC3>", "<0xA9>", "<unk>"]
    model = {
        "type": "BPE",
        "vocab": {token: id for id, token in enumerate(dict.fromkeys(tokens + some_bytes))},
        "merges": merges,
        "unk_token": dice.choice([None, "<unk>"]),
        **{flag: dice.random() < 0.5 for flag in ("fuse_unk", "byte_fallback", "ignore_merges")},
    }
    sizes = [1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 63, 64, 65, 300, 1100]
    texts = ["".join(dice.choices("abcéx", [9, 9, 3, 1, 1], k=size)) for size in sizes * 3]
    peers.assert_same_ids(*both(model), texts + tokens)


@pytest.mark.parametrize("seed", range(8))
def test_byte_level_words_of_every_length_in_one_batch(seed):
    """New words are merged together, but those with long stretches, or very long, are not."""
    rng = random.Random(seed)
    vocab, made, merges = {token: id for id, token in enumerate(ALPHABET)}, list("abcĠ"), []
    while len(merges) < 60:
        left, right = rng.choices(made, k=2)
        if len(left + right) < 8 and left + right not in vocab:
            vocab[left + right] = len(vocab)
            made.append(left + right)
            merges.append([left, right])
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": seed % 2 == 1}
    split = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    ours, theirs = both(model, pre_tokenizer=split)
    lengths = [*range(1, 40)] * 20 + [64, 65, 1022, 1023, 1024, 2047, 2048, 5000]
    words = ["".join(rng.choices("abcé", [9, 9, 9, 1], k=length)) for length in lengths]
    text = " ".join(rng.sample(words * 2, 2 * len(words)))
    assert ours.encode_column(Strings.of([text])).ids.tolist() == theirs.encode(text).ids


def test_unigram_settles_near_ties_as_tokenizers_does():
    dice = random.Random(0)
    for _ in range(30):
        vocab = [[piece, -dice.uniform(5, 9)] for piece in ("x", "a", "aa", "aaa", "aaaaa")]
        texts = ["x" * (size % 3) + "a" * size for size in range(40)]
        peers.assert_same_ids(*both({"type": "Unigram", "unk_id": 0, "vocab": vocab}), texts)


@pytest.mark.parametrize("name", ["byte-level", "fallback", "unigram", "wordpiece"])
def test_a_huge_word(name):
    """Anything quadratic would take minutes."""
    word = "".join(random.Random(0).choices(["th", "e", "a", "in", "n"], k=200_000))
    peers.assert_same_ids(*peers.pair(name), [word])


@pytest.mark.parametrize("first_id", [0, 65_430])
def test_huge_words_among_short_ones_with_narrow_and_wide_ids(first_id):
    """Each byte is a token. The letters from `j` on may have ids of more than 16 bits."""
    vocab = {f"<{id}>": id for id in range(first_id)}
    vocab |= {character: first_id + byte for byte, character in enumerate(ALPHABET)}
    split = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    ours, _ = both({"type": "BPE", "vocab": vocab, "merges": []}, pre_tokenizer=split)
    dice = random.Random(0)
    lengths = [*range(20)] * 9 + [32_766, 32_767, 65_534, 65_535, 65_536, 70_000]
    words = [" " + "".join(dice.choices("abcdefghij", k=length)) for length in lengths]
    text = "".join(dice.sample(words * 2, 2 * len(words)))
    expected = [first_id + byte for byte in text.encode()]
    assert ours.encode_column(Strings.of([text, text])).ids.tolist() == expected * 2


@pytest.mark.parametrize(("count", "length"), [(2_800_000, 7), (30_000, 300)])
def test_more_words_than_the_cache_holds(count, length):
    """Short words use up its slots, and long ones its records. Each byte is its own id here."""
    vocab = {character: byte for byte, character in enumerate(ALPHABET)}
    split = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    ours, _ = both({"type": "BPE", "vocab": vocab, "merges": []}, pre_tokenizer=split)
    letters = np.random.default_rng(0).integers(97, 123, (count, length), np.uint8)
    letters[:, 0] = ord(" ")
    letters[1::10] = letters[::10]
    assert np.array_equal(ours.encode_column(Strings.of([letters.tobytes()])).ids, letters.ravel())


@pytest.mark.parametrize(
    "model",
    [
        {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "[UNK]"},
        {"type": "WordPiece", "vocab": {"a": 0}, "unk_token": "[UNK]"},
        {"type": "Unigram", "vocab": [["a", -1.0]], "unk_id": None},
    ],
)
def test_unknown_text_with_no_unknown_token(model):
    tokenizer = peers.ours_of({"model": model})
    assert tokenizer.encode("a").ids == (0,)
    with pytest.raises(isotok.InputError, match="no unknown token"):
        tokenizer.encode("b")
