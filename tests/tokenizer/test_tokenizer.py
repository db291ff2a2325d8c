"""The promises of the class itself: immutable, shareable, and the same in every process."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import isotok
from isotok import Tokenizer
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import train, trained

# Prints the identity, and whether `datasets.map` had to call the function.
CHILD = """
import hashlib, os, pickle, sys
import datasets, isotok

folder, warm_up = sys.argv[1:]
tokenizer = isotok.Tokenizer.load(folder + "/tokenizer")
if warm_up:
    tokenizer.decode(tokenizer.encode(warm_up).ids)

def encode(row):
    print("called")
    return {"ids": tokenizer.encode(row["text"]).ids}

mapped = datasets.load_from_disk(folder + "/dataset").map(encode)
print(tokenizer.fingerprint, hash(tokenizer), hashlib.sha256(pickle.dumps(tokenizer)).hexdigest())
print(mapped[0]["ids"], mapped.cache_files)
"""


def word_level(vocab, added=(), **parts):
    entries = [{"id": vocab[token], "content": token, "special": True} for token in added]
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}
    return {"added_tokens": entries, "model": model, **parts}


def load(document, folder):
    (folder / "tokenizer.json").write_text(json.dumps(document))
    return Tokenizer.load(folder)


def test_identity_and_the_datasets_cache_across_processes(tmp_path):
    import datasets

    tokenizer = trained("llama2")
    tokenizer.save(tmp_path / "tokenizer")
    datasets.Dataset.from_dict({"text": ["one text"]}).save_to_disk(tmp_path / "dataset")

    def run(seed, warm_up):
        settings = {"PYTHONHASHSEED": seed, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-c", CHILD, str(tmp_path), warm_up]
        return subprocess.check_output(command, env=os.environ | settings, text=True).splitlines()

    first, second = run("1", ""), run("2", "something else first")
    assert first == ["called", *second]
    assert second[0].startswith(f"{tokenizer.fingerprint} {hash(tokenizer)} ")


def test_use_and_saving_do_not_change_the_pickle(tmp_path):
    tokenizer = train("gpt2", output=str(tmp_path))
    before = pickle.dumps(tokenizer)
    result = tokenizer.encode("Some text")
    assert pickle.dumps(tokenizer) == before == pickle.dumps(Tokenizer.load(tmp_path))
    assert pickle.dumps(pickle.loads(before)) == before
    assert pickle.loads(before).encode("Some text") == result == pickle.loads(pickle.dumps(result))
    assert len(pickle.dumps(result)) < 1000
    assert tokenizer != trained("llama3")


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "bert", "t5"])
def test_the_file_alone_is_the_same_tokenizer(preset, tmp_path):
    (tmp_path / "renamed.json").write_bytes(trained(preset).files["tokenizer.json"])
    assert Tokenizer.load(tmp_path / "renamed.json") == trained(preset)


def test_an_edited_folder_loads_as_edited_and_saves_with_true_hashes(tmp_path):
    trained("words").save(tmp_path / "a")
    edited = load(word_level({"?": 0, "x": 1}), tmp_path / "a")
    # The config still names [UNK], which transformers would add too.
    assert dict(edited.vocab) == {"?": 0, "x": 1, "[UNK]": 2}
    edited.save(tmp_path / "b")
    assert Tokenizer.load(tmp_path / "b").files == edited.files


def test_nothing_can_be_changed():
    files = {name: bytearray(content) for name, content in trained("bert").files.items()}
    tokenizer = Tokenizer.from_files(files)
    files.pop("tokenizer.json").clear()
    tokenizer.document["model"]["vocab"].clear()
    result = tokenizer.encode("hello")
    assert result == trained("bert").encode("hello")
    for mapping in (tokenizer.vocab, tokenizer.roles, tokenizer.files):
        with pytest.raises(TypeError):
            mapping["x"] = 1
    for owner, name in [(tokenizer, "fingerprint"), (result, "tokens"), (result.tokens[0], "id")]:
        with pytest.raises(AttributeError):
            setattr(owner, name, None)
    assert isinstance(result.ids, tuple) and isinstance(result.tokens, tuple)


@pytest.mark.parametrize("preset", ["multilingual", "llama2", "t5"])
def test_threads_share_one_from_its_first_use(preset):
    texts = corpora.documents(300, seed=4)
    expected = [result.ids for result in trained(preset).encode_batch(texts)]
    shared = Tokenizer.from_files(trained(preset).files)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: shared.encode(text).ids, texts * 3)) == expected * 3


def test_offsets_are_in_characters_of_the_original():
    tokenizer = train("bert", corpus=["école 😀"] * 3, vocab_size=20, on_shortfall="pad")
    text = "\x00 E\u0301COLE  😀"
    spans = {t.value: text[t.offset : t.offset + t.length] for t in tokenizer.encode(text).tokens}
    assert spans == {"[CLS]": "", "ecole": "E\u0301COLE", "😀": "😀", "[SEP]": ""}


def test_lookups_and_decoding():
    tokenizer = trained("llama2")
    assert (tokenizer.get_id("<s>"), tokenizer.get_token(1)) == (1, "<s>")
    assert (tokenizer.get_id("no such token"), tokenizer.get_token(-1)) == (None, None)
    ids = tokenizer.encode("aж\u0f00").ids
    assert [tokenizer.get_token(id) for id in ids[-3:]] == ["<0xE0>", "<0xBC>", "<0x80>"]
    assert tokenizer.decode(np.array(ids)) == tokenizer.decode(iter(ids)) == "aж\u0f00"
    assert tokenizer.decode(ids, keep_special_tokens=True) == "<s> aж\u0f00"
    assert tokenizer.encode_batch([]) == []


@pytest.mark.parametrize("added", [["<s>", "<s><s>"], ["<s><s>", "<s>"]])
def test_added_tokens_match_longest_first(added, tmp_path):
    tokenizer = load(word_level({"?": 0, "<s>": 1, "<s><s>": 2, "x": 3}, added), tmp_path)
    assert [token.value for token in tokenizer.encode("<s><s>x").tokens] == ["<s><s>", "x"]


def test_keys_are_compared_by_bytes(tmp_path):
    vocab = {token: id for id, token in enumerate(["?", "a\u0300", "à", "\ufeff#", "#", "\r"])}
    load(word_level(vocab), tmp_path).save(tmp_path / "saved")
    tokenizer = Tokenizer.load(tmp_path / "saved")
    assert {token: tokenizer.encode(token).ids[0] for token in vocab} == vocab


BROKEN = {
    "'a' and 'b' both have id 1": word_level({"?": 0, "a": 1, "b": 1}),
    "'a' and '<s>' both have id 1": word_level({"?": 0, "a": 1})
    | {"added_tokens": [{"id": 1, "content": "<s>"}]},
    "'a' has the id -1": word_level({"?": 0, "a": -1}),
    "needs the token 'ab'": {"model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]}},
    "adds id 7": word_level(
        {"?": 0}, post_processor={"type": "BertProcessing", "sep": ["?", 0], "cls": ["x", 7]}
    ),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused_by_name(message, tmp_path):
    with pytest.raises(isotok.InputError, match=message) as caught:
        load(BROKEN[message], tmp_path)
    assert str(tmp_path) in str(caught.value)


def test_an_added_token_is_numbered_as_loaders_number_it(tmp_path):
    document = word_level({"?": 0}) | {"added_tokens": [{"id": 9, "content": "<s>"}]}
    with pytest.warns(isotok.IsotokWarning, match="gets id 1"):
        assert load(document, tmp_path).get_id("<s>") == 1


def test_bad_arguments():
    tokenizer, _ = peers.pair("byte-level")
    with pytest.raises(isotok.InputError, match="Text 1 has a lone surrogate at character 2"):
        tokenizer.encode_batch(["a", "ab\ud800"])
    with pytest.raises(TypeError, match="bytes, not str"):
        tokenizer.encode(b"a")
    with pytest.raises(TypeError, match="several texts"):
        tokenizer.encode_batch("abc")
    with pytest.raises(isotok.ConfigError, match="threads is 0"):
        tokenizer.encode_batch(["abc"], threads=0)
    with pytest.raises(isotok.InputError, match="No token has id 900"):
        tokenizer.decode([5, 900])
    with pytest.raises(TypeError, match=r"Tokenizer\.load"):
        Tokenizer("out")
