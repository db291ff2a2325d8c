"""Pairs, type ids, truncation and padding, against `tokenizers`."""

import json
import pickle
from itertools import product

import numpy as np
import pytest
import tokenizers

import isotok
from isotok.config.presets import PRESET_NAMES
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import PUBLISHED, trained

SIDES = ("right", "left")
# Every two lengths up to a few more than the limits below.
LETTERS = [" ".join("abcdefghijkl"[:count]) for count in range(13)]
FIRSTS, SECONDS = zip(*product(LETTERS, repeat=2), strict=True)


def assert_same_pairs(ours, theirs):
    texts = peers.AWKWARD + peers.random_texts(15)
    for add, pairs in product((True, False), (texts[::-1], None)):
        batch = ours.encode_batch(texts, pairs, add_special_tokens=add)
        for text, pair, result in zip(texts, pairs or [None] * len(texts), batch, strict=True):
            expected = theirs.encode(text, pair, add_special_tokens=add)
            assert result == ours.encode(text, pair, add_special_tokens=add)
            assert (list(result.ids), list(result.type_ids)) == (expected.ids, expected.type_ids)
            assert [(t.offset, t.offset + t.length) for t in result.tokens] == expected.offsets
            assert ours.count_tokens(text, pair, add_special_tokens=add) == len(expected)


def assert_same_rows(arrays, theirs, texts, pairs, add=True):
    inputs = list(zip(texts, pairs, strict=True)) if pairs else texts
    expected = theirs.encode_batch(inputs, add_special_tokens=add)
    for name, array in arrays._asdict().items():
        assert [row.tolist() for row in array] == [getattr(each, name) for each in expected], name


def assert_same_arrays(ours, theirs):
    pad = {"pad_token": ours.get_token(3)}
    for pairs, limit, side, add in product((SECONDS, None), (4, 9, 12), SIDES, (True, False)):
        theirs.enable_truncation(limit, direction=side)
        theirs.enable_padding(direction=side, pad_id=3)
        sides = {"truncation_side": side, "padding_side": side}
        arrays = ours.encode_arrays(FIRSTS, pairs, limit, add_special_tokens=add, **sides, **pad)
        assert_same_rows(arrays, theirs, FIRSTS, pairs, add)
    texts, pairs = peers.AWKWARD + peers.random_texts(60), peers.random_texts(75, seed=2)
    theirs.enable_padding(pad_id=3)
    for limit in (15, 16):
        theirs.enable_truncation(limit)
        assert_same_rows(ours.encode_arrays(texts, pairs, limit, **pad), theirs, texts, pairs)
    theirs.no_truncation()
    assert_same_rows(ours.encode_arrays(texts, pairs, **pad), theirs, texts, pairs)


def both(preset):
    return trained(preset), peers.theirs_of(trained(preset))


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_presets(preset):
    assert_same_pairs(*both(preset))
    assert_same_arrays(*both(preset))


@pytest.mark.parametrize("name", ["roberta", "wordpiece", "whole words", "unigram"])
def test_other_post_processors(name):
    ours, _ = peers.pair(name)
    assert_same_pairs(ours, peers.theirs_of(ours))
    assert_same_arrays(ours, peers.theirs_of(ours))


def test_a_template_may_reorder_repeat_and_give_any_type():
    theirs = peers.theirs_of(peers.pair("byte-level")[0])
    theirs.post_processor = tokenizers.processors.TemplateProcessing(
        "$A:2 </s>:3", "$B:0 <s>:4 $A:1 </s> $B:7", [("<s>", 1), ("</s>", 2)]
    )
    assert_same_pairs(peers.ours_of(theirs), theirs)


@pytest.mark.hub
@pytest.mark.parametrize("name", PUBLISHED)
def test_published(name):
    from huggingface_hub import hf_hub_download

    theirs = tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    ours = isotok.Tokenizer.load(name)
    assert_same_pairs(ours, theirs)
    assert_same_arrays(ours, theirs)


@pytest.mark.parametrize("strategy", ["only_first", "only_second"])
def test_truncating_one_side(strategy):
    ours, theirs = both("bert")
    theirs.enable_truncation(10, strategy=strategy)
    refused = 0
    for text, pair in zip(FIRSTS, SECONDS, strict=True):
        try:
            arrays = ours.encode_arrays([text], [pair], 10, truncation=strategy)
        except isotok.InputError as error:
            assert "Pair 0 does not fit" in str(error)
            with pytest.raises(Exception, match="too short"):
                theirs.encode(text, pair)
            assert ours.encode_arrays([text], [pair], 10).ids.shape == (1, 10)
            refused += 1
        else:
            assert_same_rows(arrays, theirs, [text], [pair])
    assert 0 < refused < len(FIRSTS)


@pytest.mark.parametrize(
    ("options", "their_padding"),
    [
        ({"pad": False}, None),
        ({"pad": "max_length"}, {"length": 40}),
        ({"pad_to_multiple_of": 16}, {"pad_to_multiple_of": 16}),
        ({"pad": "max_length", "pad_to_multiple_of": 7}, {"length": 40, "pad_to_multiple_of": 7}),
    ],
)
def test_widths(options, their_padding):
    ours, theirs = both("bert")
    if their_padding:
        theirs.enable_padding(pad_id=ours.get_id("[PAD]"), **their_padding)
    assert_same_rows(ours.encode_arrays(FIRSTS, SECONDS, 40, **options), theirs, FIRSTS, SECONDS)


def test_defaults_come_from_the_files_and_arguments_outrank_them():
    theirs = peers.theirs_of(trained("gpt2"))
    theirs.enable_padding(
        direction="left", pad_id=5, pad_type_id=2, pad_token=theirs.id_to_token(5)
    )
    theirs.enable_truncation(6, direction="left")
    ours = peers.ours_of(theirs)
    assert_same_rows(ours.encode_arrays(FIRSTS, max_length=6), theirs, FIRSTS, None)
    assert ours.encode_arrays(FIRSTS).ids.shape[1] == len(ours.encode(FIRSTS[-1])) > 6

    config = json.dumps({"padding_side": "right"}).encode()
    ours = isotok.Tokenizer.from_files({**ours.files, "tokenizer_config.json": config})
    assert ours.encode_arrays(["a", "a b"]).attention_mask[0, 0] == 1
    assert ours.encode_arrays(["a", "a b"], padding_side="left").attention_mask[0, 0] == 0


def test_no_pad_token_and_its_remedies():
    ours, texts = trained("llama3"), ["a", "to be or not"]
    with pytest.raises(isotok.ConfigError, match=r"no pad token.*such as '<\|end_of_text\|>'"):
        ours.encode_arrays(texts)
    assert ours.decode_batch(ours.encode_arrays(texts, pad_token="<|end_of_text|>").ids) == texts
    assert ours.decode_batch(ours.encode_arrays(texts, pad=False).ids) == texts


def test_empty_batches_and_types():
    ours = trained("multilingual")
    assert [array.shape for array in ours.encode_arrays([])] == [(0, 0)] * 3
    assert ours.encode_arrays(["", ""]).ids.shape == (2, 0)
    assert {array.dtype for array in ours.encode_arrays(iter(["a"]))} == {np.dtype(np.int64)}
    assert ours.decode_batch([]) == []


@pytest.mark.parametrize("keep", [True, False])
def test_decode_batch(keep):
    ours, theirs = both("bert")
    ids = ours.encode_arrays(peers.AWKWARD).ids
    expected = theirs.decode_batch(ids.tolist(), skip_special_tokens=not keep)
    assert ours.decode_batch(ids, keep_special_tokens=keep) == expected


def test_a_pair_survives_pickling():
    result = trained("bert").encode("a", "b")
    assert pickle.loads(pickle.dumps(result)).type_ids == result.type_ids == (0, 0, 0, 1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 1}, "max_length is 1. Give a whole number of 2 or more, as the template"),
        ({"max_length": 8.0}, "max_length is 8.0"),
        ({"pad": "max_length"}, "there is no max_length"),
        ({"pad": 128}, "pad is 128"),
        ({"pad_token": "<no>"}, "no token '<no>'"),
        ({"pad_to_multiple_of": 0}, "pad_to_multiple_of is 0"),
        ({"padding_side": "up"}, "padding_side is 'up'"),
        ({"truncation": True}, "truncation is True"),
        ({"truncation": "only_second"}, "there are no pairs"),
        ({"pairs": ["a", "b"]}, "texts has 1 items and pairs has 2"),
        ({"pairs": ["\ud800"]}, "Pair 0 has a lone surrogate"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(isotok.IsotokError, match=message):
        trained("bert").encode_arrays(["a"], **options)


@pytest.mark.parametrize("flag", [True, False])
def test_a_positional_flag_is_not_taken_for_a_pair(flag):
    ours = trained("bert")
    for call, text in [(ours.encode, "a"), (ours.count_tokens, "a"), (ours.encode_batch, ["a"])]:
        with pytest.raises(TypeError):
            call(text, flag)
