"""Each export, in the real program that it is for."""

import json
import subprocess
import sys
import unicodedata

import gguf
import pytest
import sentencepiece
import tiktoken
import tiktoken.load
import tokenizers

import isotok
from isotok.formats import exports
from isotok.progress import Progress
from isotok.text.splits import byte_level_split
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import train, trained

pytestmark = pytest.mark.filterwarnings("ignore:SentencePiece and llama.cpp round")

NO_NFC = {"normalizer": None}
PLAIN_TEXTS = [text for text in peers.texts() if "<" not in text]


def write(name, tokenizer, folder):
    files = exports.render(name, tokenizer.parsed)
    for file_name, content in files.items():
        (folder / file_name).write_bytes(content)
    return [str(folder / file_name) for file_name in files]


def made(preset, keys):
    return train(preset, **keys) if keys else trained(preset)


def comparable(preset, texts):
    """Where runs of spaces collapse, the export warns that a ▁ in the text does too."""
    return [text for text in texts if preset != "t5" or "▁" not in text]


def assert_same(tokenizer, encode, texts, add_special_tokens=False):
    """But for the order within a run of one character, where Unigram's scores tie."""
    oracle = peers.theirs_of(tokenizer)
    may_tie = tokenizer.document["model"]["type"] == "Unigram"
    ties = 0
    for text in texts:
        found, expected = encode(text), oracle.encode(text, add_special_tokens=add_special_tokens)
        if may_tie and found != expected.ids:
            assert sorted(found) == sorted(expected.ids), text
            ties += 1
        else:
            assert found == expected.ids, text
    assert ties <= len(texts) // 10


@pytest.mark.parametrize(
    ("preset", "keys"),
    [
        *((preset, {}) for preset in ("multilingual", "gpt2", "o200k", "llama3")),
        ("qwen2", NO_NFC | {"added_tokens": ["1234"]}),
        ("gpt2", {"pre_tokenizer": byte_level_split(r"^\p{Lu}| ?\p{Ll}+|\.$")}),
    ],
)
def test_tiktoken(preset, keys, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tokenizer = made(preset, keys)
    ranks, settings = write("tiktoken", tokenizer, tmp_path)
    with open(settings, "rb") as file:
        given = json.load(file)
    encoding = tiktoken.Encoding(
        "exported",
        pat_str=given["pattern"],
        mergeable_ranks=tiktoken.load.load_tiktoken_bpe(ranks),
        special_tokens=given["special_tokens"],
    )
    assert_same(tokenizer, lambda text: encoding.encode(text, allowed_special="all"), peers.texts())
    back = isotok.Tokenizer.from_tiktoken(ranks, given["pattern"], given["special_tokens"])
    assert_same(tokenizer, lambda text: list(back.encode(text).ids), peers.texts())


@pytest.mark.parametrize(
    ("preset", "keys"),
    [("llama2", {}), ("gemma", {"added_tokens": ["1234"]}), ("t5", {}), ("t5", NO_NFC)],
)
def test_sentencepiece(preset, keys, tmp_path):
    tokenizer = made(preset, keys)
    (path,) = write("sentencepiece", tokenizer, tmp_path)
    theirs = sentencepiece.SentencePieceProcessor(model_file=path)
    assert {theirs.id_to_piece(id): id for id in range(len(theirs))} == tokenizer.vocab
    for role in ("unk", "bos", "eos", "pad"):
        assert getattr(theirs, f"{role}_id")() == tokenizer.vocab.get(tokenizer.roles.get(role), -1)
    assert_same(tokenizer, theirs.encode, comparable(preset, PLAIN_TEXTS))


def test_sentencepiece_normalizes_every_character_and_its_spellings_as_we_do(tmp_path):
    (path,) = write("sentencepiece", trained("t5"), tmp_path)
    theirs = sentencepiece.SentencePieceProcessor(model_file=path)
    assigned = [chr(code) for code in range(33, sys.maxunicode) if chr(code).isprintable()]
    decomposed = [unicodedata.normalize("NFD", c) for c in assigned if c.isalpha()]
    texts = {*assigned, *decomposed, "ｶﾞ", "ㅋㅠ", "\u0628\u0651\u064e", "e\u0302\u0323", "ê\u0301"}
    text = " ".join(sorted(texts - {"▁"}))
    expected = tokenizers.normalizers.NFKC().normalize_str(text).split()
    assert theirs.normalize(text).split("▁")[1:] == expected


def test_unigram_exports_warn_of_ties():
    with pytest.warns(isotok.IsotokWarning, match="score the same"):
        exports.render("gguf", trained("t5").parsed, Progress())


def test_gguf_metadata(tmp_path):
    (tmp_path / "chat.jinja").write_text("{{ messages }}")
    tokenizer = train("llama3", chat_template=str(tmp_path / "chat.jinja"))
    reader = gguf.GGUFReader(*write("gguf", tokenizer, tmp_path))
    found, keys = (
        {key: field.contents() for key, field in reader.fields.items()},
        gguf.Keys.Tokenizer,
    )
    assert found[keys.LIST] == list(tokenizer.vocab)
    assert found[keys.MERGES] == [" ".join(pair) for pair in tokenizer.document["model"]["merges"]]
    assert found[keys.TOKEN_TYPE][-3:] == [gguf.TokenType.NORMAL, *[gguf.TokenType.CONTROL] * 2]
    assert (found[keys.MODEL], found[keys.PRE]) == ("gpt2", "llama-bpe")
    assert (found[keys.ADD_BOS], found[keys.ADD_EOS]) == (True, False)
    assert found[keys.BOS_ID] == tokenizer.get_id("<|begin_of_text|>")
    assert found[keys.CHAT_TEMPLATE] == "{{ messages }}"


def llama_cpp(model):
    command = ["llama-tokenize", "-m", model, "--stdin", "--ids", "--no-escape", "--log-disable"]
    return lambda text: json.loads(subprocess.check_output(command, input=text.encode()))


@pytest.mark.runtimes
@pytest.mark.parametrize(
    ("preset", "keys"),
    [
        *((name, {}) for name in ("multilingual", "gpt2", "llama3", "deepseek-v3")),
        *((name, {}) for name in ("llama2", "gemma", "t5")),
        ("qwen2", NO_NFC | {"added_tokens": ["1234"]}),
    ],
)
def test_llama_cpp(preset, keys, tmp_path):
    tokenizer = made(preset, keys)
    specials = [f"a{token['content']} b" for token in tokenizer.document["added_tokens"][:3]]
    texts = comparable(preset, peers.AWKWARD)
    texts += specials + corpora.documents(12, seed=9)
    # llama-tokenize adds an eos token only if it adds a bos token.
    assert_same(tokenizer, llama_cpp(*write("gguf", tokenizer, tmp_path)), texts, preset != "t5")


@pytest.mark.hub
def test_published_tokenizers(tmp_path):
    t5 = isotok.Tokenizer.load("google-t5/t5-small")
    theirs = sentencepiece.SentencePieceProcessor(*write("sentencepiece", t5, tmp_path))
    composed = [unicodedata.normalize("NFC", text) for text in corpora.documents(200)]
    assert_same(t5, theirs.encode, composed)
    with pytest.warns(isotok.IsotokWarning, match="Precompiled"):
        exports.render("sentencepiece", t5.parsed, Progress())
    roberta = isotok.Tokenizer.load("FacebookAI/roberta-base")
    with pytest.raises(isotok.ConfigError, match="lstrip"):
        exports.render("tiktoken", roberta.parsed)


@pytest.mark.parametrize("preset", ["gpt2", "bert"])
def test_vocabulary_files(preset, tmp_path):
    tokenizer = trained(preset)
    paths = write("vocab", tokenizer, tmp_path)
    if preset == "bert":
        theirs = tokenizers.BertWordPieceTokenizer(*paths)
        back = isotok.Tokenizer.from_wordpiece(*paths)
    else:
        theirs = tokenizers.ByteLevelBPETokenizer(*paths)
        back = isotok.Tokenizer.from_bpe(*paths)
    assert_same(tokenizer, lambda text: theirs.encode(text).ids, PLAIN_TEXTS, True)
    assert_same(tokenizer, lambda text: list(back.encode(text).ids), peers.texts(), True)


@pytest.mark.parametrize(
    ("name", "preset", "keys", "reason"),
    [
        ("tiktoken", "deepseek-v3", {}, "one pattern"),
        ("tiktoken", "qwen2", {}, r"normalizer \(NFC\)"),
        ("tiktoken", "llama2", {}, "only byte-level BPE"),
        ("tiktoken", "gpt2", {"special_tokens": ["<s>", "<s><s>"]}, "may match '<s>'"),
        ("tiktoken", "gpt2", {"added_tokens": [{"content": "<x>", "lstrip": True}]}, "lstrip"),
        ("tiktoken", "gpt2", {"pre_tokenizer": byte_level_split(r"a+|(?:b|c*)")}, "empty match"),
        ("sentencepiece", "gpt2", {}, "not at byte level"),
        ("sentencepiece", "llama2", {"added_tokens": ["<x>"]}, "'<x>'"),
        ("sentencepiece", "t5", {"normalizer": {"type": "Lowercase"}}, "Lowercase"),
        ("gguf", "bert", {}, "WordPiece"),
        ("gguf", "words", {}, "only BPE"),
        ("gguf", "o200k", {}, "combining marks"),
        ("gguf", "qwen2", {}, "normalizer: null"),
        ("gguf", "gpt2", {"pre_tokenizer": byte_level_split(r"\S+|\s+")}, "compiled into"),
        ("gguf", "t5", {"byte_fallback": True}, "no byte fallback"),
        ("vocab", "t5", {}, "scores"),
    ],
)
def test_refused_before_any_text_is_read(name, preset, keys, reason):
    corpus = iter(["never read"])
    with pytest.raises(isotok.ConfigError, match=f"Cannot export to {name}.*{reason}"):
        train(preset, corpus=corpus, export=[name], **keys)
    assert list(corpus) == ["never read"]


def swap_two_ids(vocab):
    first, second = list(vocab)[300:302]
    vocab[first], vocab[second] = vocab[second], vocab[first]


@pytest.mark.parametrize(
    ("name", "preset", "edit", "reason"),
    [
        ("tiktoken", "gpt2", swap_two_ids, "order of the ids"),
        ("tiktoken", "gpt2", lambda vocab: vocab.update(zzzz=1200), "never make 'zzzz'"),
        ("tiktoken", "gpt2", lambda vocab: vocab.pop("Ā"), "0x00 has none"),
        ("gguf", "llama3", lambda vocab: vocab.update(zzzz=1200), "never make 'zzzz'"),
        ("gguf", "gpt2", lambda vocab: vocab.update(zzzz=1300), "no token has id 1200"),
        ("sentencepiece", "llama2", lambda vocab: vocab.update({"\0": 1200}), "NUL"),
        ("vocab", "words", lambda vocab: vocab.update({"a\nb": 1200}), "line of vocab.txt"),
    ],
)
def test_refused_for_its_vocabulary(name, preset, edit, reason):
    document = trained(preset).document
    edit(document["model"]["vocab"])
    with pytest.raises(isotok.ConfigError, match=reason):
        exports.render(name, peers.ours_of(document).parsed)


def test_the_config_key_writes_exports_under_the_manifest(tmp_path):
    train("gpt2", export=["tiktoken", "gguf", "vocab"], output=str(tmp_path))
    listed = json.loads((tmp_path / "manifest.json").read_bytes())["files"]
    for name in ("tiktoken", "gguf", "vocab"):
        for file_name, content in exports.render(name, trained("gpt2").parsed).items():
            assert file_name in listed
            assert (tmp_path / file_name).read_bytes() == content


def test_a_refusal_after_training_keeps_the_tokenizer_and_the_other_exports(tmp_path):
    keys = {"corpus": ["a\0b"] * 9, "vocab_size": 264, "export": ["sentencepiece", "gguf"]}
    with (
        pytest.warns(isotok.IsotokWarning, match="NUL"),
        pytest.raises(isotok.ConfigError, match="written, but without its export to sentencepiece"),
    ):
        train("llama2", output=str(tmp_path), **keys)
    assert "tokenizer.gguf" in isotok.Tokenizer.load(tmp_path).files


def test_a_file_in_an_export_s_place_is_refused_before_training(tmp_path):
    (tmp_path / "merges.txt").write_text("mine")
    corpus = iter(["never read"])
    with pytest.raises(isotok.ConfigError, match=r"merges\.txt exists"):
        train("gpt2", corpus=corpus, export="vocab", output=str(tmp_path))
    assert list(corpus) == ["never read"]
