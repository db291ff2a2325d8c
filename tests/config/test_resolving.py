"""Presets, and how the other keys override them."""

import json

import pytest
from tokenizers.processors import TemplateProcessing

from isotok import ConfigError
from isotok.config import load, resolve
from isotok.config.presets import PRESET_NAMES
from isotok.text import post_processors

SPLIT = {"type": "WhitespaceSplit"}
SENTINELS = [f"<extra_id_{number}>" for number in range(99, -1, -1)]


def recipe(**keys):
    return resolve(load({"corpus": "/data", "vocab_size": 1000} | keys))


def layout(recipe):
    """The given tokens in id order, with ... for the learned ones."""
    before, after = recipe.given_tokens.before, recipe.given_tokens.after
    return [*(token.content for token in before), ..., *(token.content for token in after)]


def frame(recipe):
    pieces = recipe.post_processor["single"] if recipe.post_processor else [{"": {"id": "A"}}]
    return " ".join(body["id"] for piece in pieces for body in piece.values())


BERT = ("wordpiece", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ...], "[CLS] A [SEP]")
PRESETS = {
    "multilingual": ("bpe", [..., "<|endoftext|>", "<|pad|>"], "A"),
    "gpt2": ("bpe", [..., "<|endoftext|>"], "A"),
    "o200k": ("bpe", [..., "<|endoftext|>"], "A"),
    "llama3": ("bpe", [..., "<|begin_of_text|>", "<|end_of_text|>"], "<|begin_of_text|> A"),
    "qwen2": ("bpe", [..., "<|endoftext|>", "<|im_start|>", "<|im_end|>"], "A"),
    "deepseek-v3": (
        "bpe",
        ["<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>", "<｜▁pad▁｜>", ...],
        "<｜begin▁of▁sentence｜> A",
    ),
    "llama2": ("bpe", ["<unk>", "<s>", "</s>", ...], "<s> A"),
    "gemma": ("bpe", ["<pad>", "<eos>", "<bos>", "<unk>", ...], "<bos> A"),
    "bert": BERT,
    "bert-cased": BERT,
    "t5": ("unigram", ["<pad>", "</s>", "<unk>", ..., *SENTINELS], "A </s>"),
    "words": ("wordlevel", ["[UNK]", ...], "A"),
}


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_each_preset_has_its_model_tokens_and_template(name):
    resolved = recipe(preset=name)
    assert (resolved.model, layout(resolved), frame(resolved)) == PRESETS[name]


@pytest.mark.parametrize(
    ("model", "name"),
    [(None, "multilingual"), ("wordpiece", "bert"), ("unigram", "t5"), ("wordlevel", "words")],
)
def test_a_model_picks_its_preset(model, name):
    assert vars(recipe(model=model)) | {"config": 0} == vars(recipe(preset=name)) | {"config": 0}


@pytest.mark.parametrize(
    ("keys", "tokens", "decoder"),
    [
        ({"pre_tokenizer": "ByteLevel"}, [...], "ByteLevel"),
        ({"pre_tokenizer": "Metaspace", "model": "unigram"}, ["<unk>", ...], "Metaspace"),
        ({"pre_tokenizer": SPLIT, "model": "wordpiece"}, ["[UNK]", ...], "WordPiece"),
        ({"pre_tokenizer": SPLIT, "end_of_word_suffix": "</w>"}, ["<unk>", ...], "BPEDecoder"),
        ({"pre_tokenizer": "Digits", "special_tokens": []}, [...], "Fuse"),
        ({"pre_tokenizer": SPLIT, "compat": "huggingface"}, [...], None),
        ({"pre_tokenizer": SPLIT, "roles": {"unk": None}}, [...], None),
        ({"pre_tokenizer": SPLIT, "roles": {"unk": "?"}}, ["?", ...], None),
        (
            {"pre_tokenizer": SPLIT, "model": "wordlevel", "special_tokens": ["<s>"]},
            ["<s>", "[UNK]", ...],
            None,
        ),
    ],
)
def test_a_pipeline_of_ones_own_gets_only_a_decoder_and_an_unknown_token(keys, tokens, decoder):
    resolved = recipe(**keys)
    assert layout(resolved) == tokens
    assert (resolved.decoder or {}).get("type") == decoder
    assert resolved.normalizer is resolved.post_processor is None


def test_null_takes_a_presets_part_away():
    assert recipe(preset="qwen2", normalizer=None).normalizer is None
    assert recipe(preset="bert", post_processor=None).post_processor is None
    assert "pad" not in recipe(preset="bert", roles={"pad": None}).roles


def test_roles_and_slots_stay_if_their_token_does():
    resolved = recipe(preset="bert", special_tokens=["[SEP]", "[UNK]", "[NEW]"])
    assert resolved.roles == {"sep": "[SEP]", "unk": "[UNK]"}
    assert frame(resolved) == "A [SEP]"
    assert recipe(preset="llama3", special_tokens=[]).post_processor is None


def test_a_template_may_stand_for_the_post_processor():
    assert frame(recipe(post_processor="$A <|endoftext|>")) == "A <|endoftext|>"


def test_a_slot_follows_its_role():
    resolved = recipe(preset="llama3", special_tokens=["<go>"], roles={"bos": "<go>"})
    assert frame(resolved) == "<go> A"


def test_the_block_is_special_then_added_then_reserved():
    keys = {"special_tokens": ["<s>", "<|reserved_0|>"], "added_tokens": "x y"}
    block = ["<s>", "<|reserved_0|>", "x y", "<|reserved_1|>"]
    assert layout(recipe(**keys, reserved_tokens=1)) == [..., *block]
    assert layout(recipe(**keys, reserved_tokens=1, special_position="first")) == [*block, ...]


def test_sentinels_go_with_the_tokens_of_t5_unless_asked_for():
    own = ["<pad>", "</s>", "<unk>"]
    assert layout(recipe(preset="t5", special_tokens=[*own, "<x>"]))[3:] == ["<x>", ..., *SENTINELS]
    assert layout(recipe(preset="t5", special_tokens=["<unk>"])) == ["<unk>", ...]
    assert layout(recipe(preset="t5", sentinels=2)) == [*own, ..., *SENTINELS[-2:]]


def test_compat_puts_special_tokens_first():
    assert layout(recipe(preset="gpt2", compat="huggingface")) == ["<|endoftext|>", ...]


def test_text_templates_mean_what_they_mean_in_tokenizers():
    single, pair = "<a:b> $0 </s>", ["<a:b>:2", "$A", "</s>:0", "$B:1", "</s>:1"]
    theirs = TemplateProcessing("X $0 </s>", ["X:2", *pair[1:]], [("X", 5), ("</s>", 7)])
    spec = {"type": "TemplateProcessing", "single": single, "pair": pair}
    ours = recipe(special_tokens=["<a:b>", "</s>"], post_processor=spec).post_processor
    expected = json.loads(theirs.__getstate__().decode().replace('"X"', '"<a:b>"'))
    assert post_processors.with_ids(ours, {"<a:b>": 5, "</s>": 7}) == expected


def test_a_chat_template_is_a_file_or_itself(tmp_path):
    (tmp_path / "chat.jinja").write_bytes("\ufeff{{ a }}\r\n{{ b }}".encode())
    assert recipe(chat_template=tmp_path / "chat.jinja").chat_template == "{{ a }}\n{{ b }}"
    assert recipe(chat_template="{{ a }}").chat_template == "{{ a }}"


def template(single):
    return {"post_processor": {"type": "TemplateProcessing", "single": single}}


COMPAT = {"compat": "huggingface"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"special_tokens": ["<s>"], "added_tokens": ["<s>"]}, "'<s>' is listed twice"),
        ({"roles": {"bos": "<s>"}}, "'<s>' must be in special_tokens"),
        ({"preset": "bert", "special_tokens": ["[CLS]"]}, "needs an unknown token"),
        ({"preset": "words", "roles": {"unk": None}}, "needs an unknown token"),
        (template("<s> $A"), "uses '<s>'"),
        (template("<|pad|>"), r"must have \$A"),
        (template([3]), "not a template"),
        ({"normalizer": {"type": "NFX"}}, "Did you mean"),
        ({"chat_template": "/no/such.jinja"}, "Cannot read /no/such.jinja"),
        ({"vocab_size": 257}, "at least 258"),
        ({"added_tokens": ["é"]}, "'é' is how this model spells a single byte"),
        ({"preset": "llama2", "added_tokens": ["<0x41>"]}, "spells a single byte"),
        ({"byte_fallback": True}, "holds all 256 bytes"),
        ({"limit_alphabet": 100}, "holds all 256 bytes"),
        ({"initial_alphabet": ["語"]}, "holds all 256 bytes"),
        ({"preset": "llama2", "end_of_word_suffix": "</w>"}, "fallback bytes"),
        ({"preset": "llama2", "character_boundaries": True}, "Only byte-level"),
        ({"preset": "bert", "byte_fallback": True}, "for bpe and unigram models"),
        ({"preset": "t5", "min_frequency": 2}, "not unigram"),
        ({"preset": "words", "limit_alphabet": 2}, "not wordlevel"),
        ({"preset": "bert", "limit_alphabet": 9, "character_coverage": 0.9}, "not both"),
        ({"extend": {"base": "/x", "add": 9}}, "vocab_size or extend"),
        (COMPAT | {"preset": "t5"}, "Unigram"),
        (COMPAT | {"preset": "llama2"}, "no byte_fallback"),
        (COMPAT | {"preset": "bert", "max_token_length": 9}, "no max_token_length"),
        (COMPAT | {"preset": "bert", "character_coverage": 0.9}, "no character_coverage"),
        (COMPAT | {"special_position": "last"}, "no special_position"),
        (COMPAT | {"on_shortfall": "pad"}, "no on_shortfall"),
        (COMPAT | {"reserved_tokens": 1}, "no reserved_tokens"),
        (COMPAT | {"added_tokens": ["<x>"]}, "no added_tokens"),
        (COMPAT | {"min_word_count": 2}, "no min_word_count"),
        (COMPAT | {"character_boundaries": True}, "no character_boundaries"),
    ],
)
def test_options_that_cannot_work_are_refused(keys, message):
    with pytest.raises(ConfigError, match=message):
        recipe(**keys)


def test_a_conflict_points_at_its_line(tmp_path):
    (tmp_path / "c.yaml").write_text("corpus: x\nvocab_size: 300\nroles:\n  eos: '<e>'\n")
    with pytest.raises(ConfigError, match=r"c\.yaml, line 4: The eos token"):
        resolve(load(tmp_path / "c.yaml"))
