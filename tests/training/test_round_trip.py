"""A config that would lose text is refused. Its remedy keeps the text, as `tokenizers` shows."""

import json
import random
import re
import warnings
from pathlib import Path

import pytest
from tokenizers import pre_tokenizers

import isotok
from isotok.config.presets import PRESET_NAMES
from tests.helpers.command_line import call
from tests.helpers.peer_tokenizers import theirs_of

pytestmark = pytest.mark.filterwarnings("error::isotok.IsotokWarning")

CONFIGS = Path(__file__).parents[2] / "configs"
DICE = random.Random(0)
DNA = ["".join(DICE.choices("ACGT", k=300)) for _ in range(50)]
ATOMS = ["C", "c1ccccc1", "(=O)", "N", "Cl", "[C@@H]", "[O-]", "."]
SMILES = ["".join(DICE.choices(ATOMS, k=20)) for _ in range(50)]
TEXT = "one tow,<br>there\n  is a café"
TO_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
ONLY_LETTERS = {"type": "Split", "pattern": {"Regex": r"\w+|\s"}, "invert": True}


def train(config=None, corpus=(TEXT,), **keys):
    keys = {"on_shortfall": "pad", "run": {"executor": "local"}} | keys
    size = {} if "extend" in keys else {"vocab_size": 400}
    return isotok.train(config, corpus=iter(corpus), **size | keys)


def round_trip(tokenizer, text=TEXT):
    theirs = theirs_of(tokenizer)
    return theirs.decode(theirs.encode(text, add_special_tokens=False).ids, False)


def refusal(**keys):
    with pytest.raises(isotok.ConfigError) as caught:
        train(corpus=map(pytest.fail, ["The corpus was read."]), **keys)
    return str(caught.value)


def lines_in(sentence):
    return {key: json.loads(value) for key, value in re.findall(r"`(\w+): (.*?)`", sentence)}


@pytest.mark.parametrize(
    "keys",
    [
        {"pre_tokenizer": "Whitespace"},
        {"pre_tokenizer": "Whitespace", "end_of_word_suffix": "</w>"},
        {"pre_tokenizer": "BertPreTokenizer", "model": "wordpiece"},
        {"pre_tokenizer": "ByteLevel"},
        {"pre_tokenizer": ["WhitespaceSplit", TO_BYTES]},
        {"pre_tokenizer": ["WhitespaceSplit", "Metaspace"], "model": "unigram"},
        {"pre_tokenizer": ["Punctuation", "Metaspace"]},
        {"pre_tokenizer": ONLY_LETTERS | {"behavior": "Removed"}},
        {"pre_tokenizer": "Metaspace", "added_tokens": ["<br>"]},
        {"preset": "llama2", "added_tokens": ["<br>"]},
        {"preset": "words", "model": "bpe"},
    ],
    ids=str,
)
def test_a_loss_is_refused_and_both_remedies_work(keys):
    keep, accept = refusal(**keys).split("To accept the loss")
    assert round_trip(train(**keys | lines_in(accept))) != TEXT
    assert round_trip(train(**keys | lines_in(keep))) == TEXT


@pytest.mark.parametrize(
    ("keys", "token"),
    [
        ({"added_tokens": ["café"]}, "café"),
        ({"special_tokens": ["<é>"]}, "<é>"),
        ({"preset": "gemma", "added_tokens": ["a▁b"]}, "a▁b"),
        ({"preset": "gemma", "added_tokens": ["<0x4a>"]}, "<0x4a>"),
    ],
    ids=str,
)
def test_a_token_that_would_decode_as_other_text_is_refused(keys, token):
    message = refusal(**keys)
    assert f"decode {token!r} as" in message
    accepted = lines_in(message.partition("To accept the loss")[2])
    assert round_trip(train(**keys | accepted), token) != token


def test_wordpiece_needs_a_split_into_words():
    assert "as '<unk>'" in refusal(preset="gemma", model="wordpiece")


def test_a_required_token_keeps_the_text_that_an_added_one_would_lose():
    assert "required_tokens" in refusal(added_tokens=["café"])
    tokenizer = train(required_tokens=["café"])
    assert (round_trip(tokenizer, "café"), len(tokenizer.encode("café").ids)) == ("café", 1)


def test_extend_answers_for_its_own_tokens_only():
    base = train(preset="gemma")
    base = train(preset="gemma", added_tokens=["▁▁"], decoder=base.document["decoder"])
    train(extend={"base": base, "add": 2, "special_tokens": ["<new>"]})
    train(like=base)
    extend = {"base": base, "add": 2, "special_tokens": ["<a▁b>"]}
    assert train(extend=extend, **lines_in(refusal(extend=extend))).get_id("<a▁b>")
    assert "keeps the base's decoder" in refusal(extend=extend, decoder="Fuse")


def test_characters_may_vanish_only_if_the_config_says_so():
    keys = {"pre_tokenizer": "Metaspace", "special_tokens": ["<s>"]}
    assert "`roles.unk: null`" in refusal(**keys)
    assert round_trip(train(**keys, roles={"unk": None}), "oжne") == "one"
    assert round_trip(train(**keys, byte_fallback=True), "oжne") == "oжne"


@pytest.mark.parametrize(("preset", "decoder"), [("gpt2", None), ("gemma", "Fuse")])
def test_a_decoder_that_causes_the_loss_is_warned_of(preset, decoder):
    with pytest.warns(isotok.IsotokWarning, match="Remove `decoder`"):
        assert round_trip(train(preset=preset, decoder=decoder)) != TEXT


@pytest.mark.parametrize(
    "keys",
    [
        *({"preset": name, "special_position": "first", "model": None} for name in PRESET_NAMES),
        {"preset": "bert", "added_tokens": ["<BR>", {"content": "Id", "normalized": True}]},
        {"normalizer": ["NFKD", "StripAccents", "Lowercase"], "added_tokens": ["<BR>", "中文"]},
        {"added_tokens": [" == ", {"content": "<x>", "lstrip": True}]},
        {"pre_tokenizer": "Whitespace", "model": "wordlevel"},
        {"pre_tokenizer": "Metaspace", "model": "unigram"},
        {"pre_tokenizer": None},
        {"initial_alphabet": sorted(pre_tokenizers.ByteLevel.alphabet())},
    ],
    ids=lambda keys: str(keys)[:50],
)
def test_what_is_ordinary_passes(keys):
    assert len(train(**keys)) == 400


@pytest.mark.parametrize(
    ("model", "keeping"),
    [
        ("unigram", {"preset": "gemma", "model": "unigram"}),
        ("wordpiece", {"preset": "multilingual"}),
    ],
)
def test_a_model_with_no_pipeline_is_told_one_that_keeps_the_text(model, keeping):
    assert f"`preset: {keeping['preset']}`" in refusal(model=model)
    assert round_trip(train(**keeping), "किताबें\n  Éa") == "किताबें\n  Éa"


@pytest.mark.parametrize("alphabet", [["000"], ["é"], ["中"]])
def test_an_alphabet_is_refused_at_byte_level(alphabet):
    assert "initial_alphabet has no use" in refusal(initial_alphabet=alphabet)


def test_check_refuses_what_train_refuses():
    said = call("check", "--corpus", __file__, "--set", "pre_tokenizer=Whitespace", expect=2).err
    assert "`decoder: null`" in said


@pytest.mark.parametrize(
    ("name", "corpus", "texts"),
    [
        ("dna", DNA, ["ACGTTGCAAGGTCCATGN", "acgtRYNN\nAC GT", "ACGT" * 200]),
        ("smiles", SMILES, ["C[C@@H](Cl)C(=O)[O-].[Na+]", "F/C=C\\Br\nC%12[235U]"]),
    ],
)
def test_the_recipes_for_sequences_round_trip(tmp_path, name, corpus, texts):
    with warnings.catch_warnings(action="ignore"):
        tokenizer = train(CONFIGS / f"{name}.yaml", corpus, output=tmp_path)
    assert [round_trip(tokenizer, text) for text in texts] == texts
    assert len(tokenizer.encode(corpus[0]).ids) < len(corpus[0]) / 2
