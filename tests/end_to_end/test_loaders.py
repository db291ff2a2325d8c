"""What is written loads, with the same ids and roles, wherever users load it."""

import json

import pytest
import tokenizers
from transformers import AutoTokenizer

import isotok
from isotok.config import load, resolve
from isotok.config.presets import PRESET_NAMES
from tests.helpers import corpora, golden, tokenizers_1

TEXTS = [*corpora.documents(30, seed=9), "", " a  b\t\n", "𝔘 \0 ᚠ"]
LOSSY = {"qwen2", "bert", "bert-cased", "t5", "words"}
BYTE_LEVEL_UNIGRAM = "fewest-superwords"


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("trained")
    source = {"path": corpora.write_jsonl(root / "corpus.jsonl", golden.RECORDS)}

    def folder_of(name):
        if not (root / name).exists():
            golden.train(name, root / name, source)
        return max(path.parent for path in (root / name).rglob("tokenizer.json"))

    return folder_of


def as_written(folder):
    """The file, and each token's id as the file states it."""
    document = json.loads((folder / "tokenizer.json").read_bytes())
    vocab = document["model"]["vocab"]
    if isinstance(vocab, list):
        vocab = {token: id for id, (token, _) in enumerate(vocab)}
    return document, vocab


def in_tokenizers(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize("name", golden.CONFIGS)
def test_ids_are_dense_and_the_same_in_tokenizers_and_transformers(name, folder_of):
    document, vocab = as_written(folder_of(name))
    assert list(vocab.values()) == list(range(len(vocab)))
    assert all(vocab[token["content"]] == token["id"] for token in document["added_tokens"])
    loaded, wrapped = in_tokenizers(folder_of(name)), AutoTokenizer.from_pretrained(folder_of(name))
    assert loaded.get_vocab() == wrapped.get_vocab() == vocab
    for text in [*TEXTS, " x".join(token["content"] for token in document["added_tokens"])]:
        assert wrapped.encode(text) == loaded.encode(text).ids


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_transformers_knows_the_roles(name, folder_of):
    wrapped = AutoTokenizer.from_pretrained(folder_of(name))
    roles = resolve(load(corpus="data", vocab_size=999, preset=name)).roles
    assert wrapped.special_tokens_map == {f"{role}_token": token for role, token in roles.items()}
    assert ("token_type_ids" in wrapped("a", "b")) == name.startswith("bert")
    framing = {"bos": name in ("llama3", "deepseek-v3", "llama2", "gemma"), "eos": name == "t5"}
    framing |= dict.fromkeys(["cls", "sep"], name.startswith("bert"))
    expected = [getattr(wrapped, f"{role}_token_id") for role in framing if framing[role]]
    assert wrapped.encode("") == expected


def test_transformers_applies_the_chat_template(folder_of):
    wrapped = AutoTokenizer.from_pretrained(folder_of("tokens"))
    assert wrapped.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False) == "hi"


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_decoding_gives_the_text_back(name, folder_of):
    loaded = in_tokenizers(folder_of(name))
    for text in ["ba do fe"] if name in LOSSY else TEXTS:
        assert loaded.decode(loaded.encode(text).ids) == text


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_naming_a_presets_own_tokens_changes_nothing(name, folder_of, tmp_path):
    recipe = resolve(load(corpus="data", vocab_size=999, preset=name))
    isotok.train(
        corpus=iter(golden.RECORDS),
        vocab_size=1200,
        preset=name,
        special_tokens=[token.content for token in recipe.tokens],
        roles=dict(recipe.roles),
        run={"executor": "local"},
        output=tmp_path,
    )
    assert golden.hashes_in(tmp_path) == golden.hashes_in(folder_of(name))


@pytest.mark.runtimes
def test_tokenizers_1_gives_the_same_ids(folder_of):
    names = [name for name in golden.CONFIGS if name != BYTE_LEVEL_UNIGRAM]
    paths = [folder_of(name) / "tokenizer.json" for name in names]
    for name, ids in zip(names, tokenizers_1.encode(paths, TEXTS), strict=True):
        loaded = in_tokenizers(folder_of(name))
        assert ids == [loaded.encode(text).ids for text in TEXTS], name


@pytest.mark.runtimes
def test_tokenizers_1_still_refuses_unigram_at_byte_level(folder_of):
    """docs/internals/unigram.md and docs/guides/methods.md state this limit."""
    with pytest.raises(AssertionError, match="needs a BPE model, found Unigram"):
        tokenizers_1.encode([folder_of(BYTE_LEVEL_UNIGRAM) / "tokenizer.json"], TEXTS)
