import pytest

import isotok
from isotok import ConfigError
from isotok.config import load, resolve
from isotok.text.specs import flatten
from isotok.text.splits import MARKED_PATTERNS, PATTERNS


def recipe(**keys):
    return resolve(load(corpus="x", vocab_size=300, **keys))


def patterns(split):
    *steps, to_bytes = flatten(recipe(split=split).pre_tokenizer)
    assert (to_bytes["type"], to_bytes["use_regex"]) == ("ByteLevel", False)
    return [step["pattern"]["Regex"] for step in steps]


@pytest.mark.parametrize(
    ("options", "known"),
    [
        ({}, PATTERNS["multilingual"]),
        ({"marks": False}, PATTERNS["qwen2"]),
        ({"marks": False, "digits": 3}, PATTERNS["llama3"]),
        ({"case": True, "digits": 3}, PATTERNS["o200k"]),
        ({"digits": 3}, MARKED_PATTERNS["llama3"]),
    ],
)
def test_options_that_equal_a_well_known_split_are_written_as_its_pattern(options, known):
    assert patterns(options) == [known]


def test_a_split_is_also_a_name_a_pattern_or_a_list():
    assert patterns("deepseek-v3") == list(PATTERNS["deepseek-v3"])
    assert patterns(r"\S+") == [r"\S+"]
    assert patterns([r"\p{N}", "gpt2"]) == [r"\p{N}", PATTERNS["gpt2"]]


def test_a_split_keeps_the_rest_of_its_preset():
    assert recipe(split="gpt2").roles == recipe().roles
    assert recipe(split="gpt2", preset="qwen2").normalizer == {"type": "NFC"}
    assert recipe(split="gpt2", model="unigram").normalizer is None


def test_a_config_with_a_split_can_be_stored_and_changed():
    config = load({"corpus": "x", "vocab_size": 300}, ["split.digits=3", "split.case=true"])
    assert load(config.to_data()) == load(config) == config
    assert resolve(config).pre_tokenizer == recipe(preset="o200k").pre_tokenizer


def test_extend_takes_the_same_splits():
    corpus = ["in 1234567 or 1234567 ways"]
    base = isotok.train(corpus=corpus, vocab_size=258)
    split = {"digits": 3, "digits_from": "right"}
    extended = isotok.train(corpus=corpus, extend={"base": base, "add": 2, "split": split})
    assert extended.pipeline.words("1234567") == [b"1", b"234", b"567"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": {"digit": 3}}, "Unknown key 'split.digit'. Did you mean 'digits'"),
        ({"split": {"digits": 4}}, "split.digits cannot be 4"),
        ({"split": {"digits_from": "right"}}, "Set `digits` to 2 or 3"),
        ({"split": {"max_run": 0}}, "split.max_run should be greater"),
        ({"split": "gpt-2"}, "'gpt-2' is no split. Did you mean 'gpt2'"),
        ({"split": "(a"}, r"pattern"),
        ({"split": []}, "split must be one entry or more"),
        ({"split": "gpt2", "pre_tokenizer": "Whitespace"}, "split or pre_tokenizer, not both"),
        ({"split": "gpt2", "preset": "llama2"}, "works on characters. Remove `preset`"),
    ],
)
def test_a_wrong_split_is_refused(keys, message):
    with pytest.raises(ConfigError, match=message):
        recipe(**keys)
