"""`like:` keeps all of a tokenizer but what was learned."""

import json
import os
import subprocess
import sys

import pytest
from tokenizers import Tokenizer
from transformers import AutoTokenizer

import isotok
from isotok.config.presets import PRESET_NAMES
from tests.helpers import corpora, golden, tokenizers_1
from tests.helpers.trained import PUBLISHED

DOCUMENTS = corpora.documents(60)
PARTS = ("normalizer", "pre_tokenizer", "decoder")


def train(output, **keys):
    keys |= {"vocab_size": 900, "run": {"executor": "local"}}
    isotok.train(keys, corpus=iter(DOCUMENTS), output=output)
    return output


def document_in(folder):
    return json.loads((folder / "tokenizer.json").read_bytes())


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_like_our_own_output_gives_it_again(preset, tmp_path):
    keys = {"preset": preset, "added_tokens": ["<br>"], "chat_template": "{{ a }}"}
    keys["decoder"] = golden.english_base(preset).document["decoder"]  # As llama2 adds spaces.
    first = golden.hashes_in(train(tmp_path / "first", **keys))
    again = golden.hashes_in(train(tmp_path / "again", like=tmp_path / "first"))
    assert again | {"manifest.json": ""} == first | {"manifest.json": ""}


def test_every_way_of_naming_a_tokenizer(tmp_path):
    base = train(tmp_path / "base", preset="bert")
    (tmp_path / "bare.json").write_bytes((base / "tokenizer.json").read_bytes())
    ways = [
        str(base / "tokenizer.json"),
        tmp_path / "bare.json",
        isotok.Tokenizer.load(base),
        Tokenizer.from_file(str(base / "tokenizer.json")),
        AutoTokenizer.from_pretrained(base),
    ]
    for way in ways:
        assert golden.hashes_in(train(tmp_path / "new", like=way)) == golden.hashes_in(base), way


def test_old_spellings(tmp_path):
    document = document_in(train(tmp_path / "base", pre_tokenizer={"type": "Metaspace"}))
    old = json.loads(json.dumps(document))
    del old["model"]["type"]
    old["model"]["merges"] = [" ".join(pair) for pair in old["model"]["merges"]]
    old["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    (tmp_path / "old.json").write_text(json.dumps(old))
    assert document_in(train(tmp_path / "new", like=tmp_path / "old.json")) == document


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not JSON"),
        ("[]", "JSON object"),
        ("{}", "no model"),
        ("[" * 100_000, "too deep"),
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ('{"version": "9.0", "model": {"vocab": {}}}', "Upgrade isotok"),
        ('{"model": {"type": "BPE", "vocab": {}}}', "'merges' is missing"),
        ('{"model": {"vocab": {"a": "b"}}}', "a number"),
        ('{"model": {"vocab": {}}, "normalizer": {"type": "NFX"}}', "NFX"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_tokenizer_is_refused(tmp_path, content, message):
    (tmp_path / "t.json").write_text(content)
    with pytest.raises(isotok.ConfigError, match=rf"t\.json.*{message}"):
        train(tmp_path / "out", like=tmp_path / "t.json")


@pytest.mark.runtimes
@pytest.mark.parametrize("preset", ["gpt2", "llama3", "llama2", "bert", "t5"])
def test_format_2_as_tokenizers_1_saves_it(preset, tmp_path):
    base = train(tmp_path / "base", preset=preset) / "tokenizer.json"
    resave = "import sys, tokenizers as t; t.Tokenizer.from_file(sys.argv[1]).save(sys.argv[2])"
    command = [sys.executable, "-c", resave, base, tmp_path / "2.json"]
    subprocess.run(command, env=os.environ | tokenizers_1.environment(), check=True)
    assert json.loads((tmp_path / "2.json").read_bytes())["version"] == "2.0"
    new = train(tmp_path / "new", like=tmp_path / "2.json") / "tokenizer.json"
    ours, theirs = Tokenizer.from_file(str(new)), Tokenizer.from_file(str(base))
    assert ours.get_vocab() == theirs.get_vocab()
    for text in DOCUMENTS:
        assert ours.encode(text, text).ids == theirs.encode(text, text).ids


@pytest.mark.hub
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_tokenizer(name, tmp_path):
    from huggingface_hub import hf_hub_download

    published = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    new = Tokenizer.from_file(str(train(tmp_path, like=name) / "tokenizer.json"))
    theirs, ours = json.loads(published.to_str()), json.loads(new.to_str())
    assert new.get_vocab_size() == 900
    assert [ours[part] for part in PARTS] == [theirs[part] for part in PARTS]
    assert ours["model"]["type"] == theirs["model"]["type"]
    assert [t | {"id": 0} for t in ours["added_tokens"]] == [
        t | {"id": 0} for t in theirs["added_tokens"]
    ]
    for token in theirs["added_tokens"]:
        from_the_end = published.get_vocab_size() - token["id"]
        id = new.token_to_id(token["content"])
        assert id == 900 - from_the_end if from_the_end <= 100 else id < 5

    assert new.encode("", "").tokens == published.encode("", "").tokens
    wrapped, original = AutoTokenizer.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(name)
    # GPT-2 has no unknown token, though its class in transformers calls the end of text one.
    for role in ["bos", "eos", "pad", "cls", "sep", "mask"] + ["unk"] * ("gpt2" not in name):
        assert getattr(wrapped, f"{role}_token") == getattr(original, f"{role}_token"), role
    assert wrapped.model_input_names == original.model_input_names
    for text in DOCUMENTS[:20]:
        assert wrapped.encode(text) == new.encode(text).ids
        assert wrapped.unk_token_id not in new.encode(text).ids
