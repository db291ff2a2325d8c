"""What a base's companions say is read as transformers reads it, and kept or named as lost."""

import json
import re
import warnings

import pytest
from transformers import AutoTokenizer

import isotok
from isotok import Tokenizer
from isotok.config import load
from isotok.jobs import upload
from tests.formats import bases
from tests.helpers import corpora, golden
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, train

CORPUS = corpora.documents(10, languages=("en", "ru"))
RUN = {"executor": "local"}
WAYS = {
    "saved": lambda base: Tokenizer.load(base),
    "like": lambda base, **keys: isotok.train(like=base, vocab_size=420, corpus=CORPUS, **keys),
    "extended": lambda base, **keys: isotok.train(
        extend={"base": base, "add": 20}, corpus=CORPUS, **keys
    ),
    "pruned": lambda base: isotok.prune(base, to=390, data=CORPUS, run=RUN),
}
each_way = pytest.mark.parametrize("way", WAYS)


def derive(way, files, tmp_path, **keys):
    """The result, as isotok and transformers load it, and the warnings."""
    keys |= {"run": RUN} if way in ("like", "extended") else {}
    with warnings.catch_warnings(record=True, action="always") as caught:
        new = WAYS[way](bases.write(tmp_path / "base", files), **keys)
    new.save(tmp_path / "new")
    said = "\n".join(str(warning.message) for warning in caught)
    return new, AutoTokenizer.from_pretrained(tmp_path / "new"), said


def config_of(tokenizer):
    return json.loads(tokenizer.files["tokenizer_config.json"])


@each_way
def test_tokens_and_ids_that_only_the_config_has(way, tmp_path):
    new, theirs, _ = derive(way, bases.qwen2_vl(), tmp_path)
    image = new.get_id("<|image_pad|>")
    assert image == {"like": 418, "pruned": 388}.get(way, 500)
    assert theirs.get_vocab() == new.vocab
    assert theirs.image_token_id == config_of(new)["image_token_id"] == image
    assert config_of(new)["added_tokens_decoder"][str(image)]["content"] == "<|image_pad|>"
    assert config_of(new)["a_key_of_the_future"] == {"x": [1]}
    assert {"<|im_start|>", "<|image_pad|>"} <= set(theirs.all_special_tokens)
    assert theirs.chat_template == {"default": bases.TEMPLATE, "tool_use": "{{ tools }}"}
    assert type(theirs).__name__ == "Qwen2Tokenizer"


@each_way
def test_a_class_that_pads_left_still_does(way, tmp_path):
    new, theirs, said = derive(way, bases.llama(), tmp_path)
    assert theirs.padding_side == "left"
    assert ("LlamaTokenizer becomes PreTrainedTokenizerFast" in said) == (way != "saved")
    assert config_of(new)["chat_template"] == new.chat_template == bases.TEMPLATE


@each_way
def test_truncation_and_padding_are_kept(way, tmp_path):
    files = bases.electra()
    new, theirs, _ = derive(way, files, tmp_path)
    base = files["tokenizer.json"]
    assert new.document["truncation"] == base["truncation"]
    assert new.document["padding"] == base["padding"] | {"pad_id": new.get_id("[PAD]")}
    assert theirs.padding_side == "left"
    assert "token_type_ids" in theirs.model_input_names


@pytest.mark.parametrize(
    ("more", "eos"), [({}, "<end>"), ({"added_tokens_decoder": {}}, "<|endoftext|>")]
)
def test_the_old_companions_count_only_without_added_tokens_decoder(more, eos, tmp_path):
    files = bases.neox()
    files["tokenizer_config.json"] |= more | {"tokenizer_class": "PreTrainedTokenizerFast"}
    base = bases.write(tmp_path, files)
    ours, theirs = Tokenizer.load(base), AutoTokenizer.from_pretrained(base)
    assert ours.roles["eos"] == theirs.eos_token == eos
    assert ours.vocab == theirs.get_vocab()


def test_a_stated_id_that_the_loaders_ignore_is_ignored(tmp_path):
    document = bases.document("gpt2")
    document["added_tokens"].append({"id": 5000, "content": "<x>", "special": True})
    new, theirs, said = derive("extended", {"tokenizer.json": document}, tmp_path)
    assert new.get_id("<x>") == theirs.convert_tokens_to_ids("<x>") == 500
    assert "gets id 500" in said


def test_a_shared_id_is_refused_before_the_corpus_is_read(tmp_path):
    document = bases.document("gpt2")
    document["model"]["vocab"]["twin"] = 7
    base = bases.write(tmp_path, {"tokenizer.json": document})
    with pytest.raises(isotok.IsotokError, match="both have id 7") as caught:
        isotok.train(extend={"base": base, "add": 5}, corpus=tmp_path / "absent.txt")
    assert caught.value.exit_code == 2


@pytest.mark.parametrize(
    ("preset", "key", "place", "value", "message"),
    [
        ("gpt2", "merges", 2, ["", "a"], "merge 3, '' + 'a', has an empty token"),
        ("t5", "vocab", 5, ["x", -1e308], "the score of 'x', -1e+308, is not within"),
        ("gpt2", None, "continuing_subword_prefix", "#####", "merge 1, "),
    ],
)
def test_a_damaged_model_is_refused_with_the_place(preset, key, place, value, message, tmp_path):
    document = bases.document(preset, vocab_size=400)
    document["model"].get(key, document["model"])[place] = value
    base = bases.write(tmp_path, {"tokenizer.json": document})
    assert message in call("encode", base, "a", expect=2).err


def test_what_is_lost_is_named(tmp_path):
    files = bases.qwen2_vl() | {"merges.txt": "a b", "normalizer.json": "{}"}
    files["tokenizer_config.json"] |= {"auto_map": {"AutoTokenizer": ["code.Own", None]}}
    new, theirs, said = derive("like", files, tmp_path, special_tokens=["<|im_end|>"])
    for lost in ("auto_map", "merges.txt", "'<|im_start|>'", "image_token in", "image_token_id"):
        assert lost in said
    assert theirs.get_vocab() == new.vocab
    assert new.files["normalizer.json"] == b"{}"
    assert "merges.txt" in derive("saved", files, tmp_path / "2")[0].files


def test_a_changed_pipeline_is_not_left_to_the_class(tmp_path):
    split = [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]
    keys = {"pre_tokenizer": split, "decoder": "ByteLevel"}
    new, theirs, said = derive("like", bases.neox(), tmp_path, **keys)
    assert "GPTNeoXTokenizer becomes" in said
    assert theirs.encode("a  12") == list(new.encode("a  12").ids)
    assert theirs.unk_token == "<|endoftext|>"


def test_do_lower_case_overrules_the_normalizer(tmp_path):
    files = bases.electra() | {"tokenizer_config.json": {"do_lower_case": False}}
    new, _, said = derive("saved", files, tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path / "base")
    assert list(new.encode("The end").ids) == theirs.encode("The end")
    assert "do_lower_case" in said


@each_way
def test_a_bos_that_only_the_config_asks_for(way, tmp_path):
    new, theirs, _ = derive(way, bases.deepseek(), tmp_path)
    ids = list(new.encode("a").ids)
    assert ids[0] == theirs.encode("a")[0] == new.get_id(new.roles["bos"])


def test_an_object_of_transformers_is_its_whole_folder(tmp_path):
    base = AutoTokenizer.from_pretrained(bases.write(tmp_path, bases.qwen2_vl()))
    base.padding_side = "left"
    config = config_of(WAYS["like"](base, run=RUN))
    assert (config["padding_side"], config["image_token_id"]) == ("left", 418)


@pytest.mark.parametrize("name", ["qwen2_vl", "neox", "electra"])
def test_a_job_gets_the_whole_base(name, tmp_path):
    base = bases.write(tmp_path / "base", bases.SMALL[name]())
    (job := tmp_path / "job").mkdir()
    upload.pack(load(corpus="data", like=base, vocab_size=420), "id", job)
    WAYS["like"](base, run=RUN, output=tmp_path / "here")
    WAYS["like"](job / "base", run=RUN, output=tmp_path / "there")
    assert golden.hashes_in(tmp_path / "here") == golden.hashes_in(tmp_path / "there")


@pytest.mark.parametrize(("preset", "count"), [("t5", 103), ("qwen2", 3)])
def test_transformers_knows_every_special_token_of_a_preset(preset, count, tmp_path):
    assert (
        len(AutoTokenizer.from_pretrained(folder_of(preset, tmp_path)).all_special_tokens) == count
    )


def test_tokenizer_config_outranks_the_base(tmp_path):
    keys = {"padding_side": "right", "model_max_length": 8192, "a_key_of_the_future": None}
    new, theirs, _ = derive("extended", bases.mistral(), tmp_path, tokenizer_config=keys)
    assert (theirs.padding_side, theirs.model_max_length) == ("right", 8192)
    assert "a_key_of_the_future" not in config_of(new)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"eos_token": "a"}, "set by roles.eos"),
        ({"padding_side": "Left"}, "left or right"),
        ({"model_max_length": "8k"}, "a whole number"),
        ({"x": float("nan")}, "JSON cannot hold"),
        ({"image_token": "<image>"}, "Add it to special_tokens"),
    ],
)
def test_a_tokenizer_config_that_cannot_work_is_refused(keys, message):
    with pytest.raises(isotok.ConfigError, match=re.escape(message)):
        train("gpt2", tokenizer_config=keys)


def test_a_setting_at_the_top_level_is_pointed_to_its_place(tmp_path):
    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.records(5))
    command = ["train", "--corpus", data, "--vocab-size", 300, "-o", tmp_path / "out", "--set"]
    said = call(*command, "model_max_length=8192", expect=2).err
    key = re.search(r"as (tokenizer_config\.\w+)", said)[1]
    call(*command, f"{key}=8192")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").model_max_length == 8192
