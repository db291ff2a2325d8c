"""A pipeline that gives the same ids exports, however it is written."""

import json

import gguf
import pytest
import sentencepiece
import tiktoken
import tiktoken.load

import isotok
from isotok.cli import main
from isotok.formats import exports
from isotok.inspection.verify import verify
from isotok.progress import Progress
from isotok.text.splits import PATTERNS
from tests.formats.test_exports import PLAIN_TEXTS, assert_same, llama_cpp, write
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers
from tests.helpers.sentencepiece_models import LLAMA, write_model
from tests.helpers.trained import train, trained

PREPEND = {"type": "Prepend", "prepend": "▁"}
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
SMOLLM = [{"type": "Digits", "individual_digits": True}, BYTES | {"use_regex": True}]
SPACES = [f"a{' ' * size}the{' ' * size}" for size in range(20)]
FEW_TEXTS = [*peers.AWKWARD, *corpora.documents(4, seed=9), "a  1 b   22\n\n3", *SPACES[2:9]]


def replace(content="▁", **pattern):
    return {"type": "Replace", "pattern": pattern, "content": content}


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def metaspace(scheme, split=False):
    return {"type": "Metaspace", "prepend_scheme": scheme, "split": split}


def rewritten(preset, normalizer, pre_tokenizer):
    steps = {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer}
    return reloaded(trained(preset).document | steps, preset)


def reloaded(document, preset):
    complete = peers.ours_of(document).parsed.to_files()
    return isotok.Tokenizer.from_files({**trained(preset).files, **complete})


LLAMA3 = PATTERNS["llama3"]
REGROUPED = "'(?i:[sdmt]|ll|ve|re)|" + LLAMA3.partition(")|")[2]


@pytest.mark.parametrize(
    ("preset", "to", "normalizer", "pre_tokenizer"),
    [
        ("llama2", "sentencepiece", [replace(String=" "), PREPEND], None),
        ("llama2", "gguf", [PREPEND | {"prepend": " "}, [replace(Regex="[ ]")]], []),
        ("llama2", "sentencepiece", PREPEND, metaspace("never")),
        ("gemma", "sentencepiece", None, metaspace("never")),
        ("gemma", "gguf", replace(String=" "), split(" ", "MergedWithPrevious")),
        ("t5", "gguf", ["NFKC", "Strip"], ["WhitespaceSplit", metaspace("always")]),
        ("llama3", "gguf", [], [split(LLAMA3.replace(r"\r\n", "\r\n"), "Removed", True), BYTES]),
        ("llama3", "gguf", None, [split(REGROUPED), BYTES]),
        ("gpt2", "gguf", None, BYTES | {"use_regex": True}),
    ],
)
def test_another_spelling_gives_the_same_ids_and_file(preset, to, normalizer, pre_tokenizer):
    other = rewritten(preset, normalizer, pre_tokenizer)
    texts = [text for text in PLAIN_TEXTS if "▁" not in text]
    peers.assert_same_ids(trained(preset), peers.theirs_of(other), texts)
    assert exports.render(to, other.parsed) == exports.render(to, trained(preset).parsed)


@pytest.mark.parametrize(
    ("preset", "to", "normalizer", "pre_tokenizer"),
    [
        ("llama2", "sentencepiece", [replace(String=" "), PREPEND | {"prepend": " "}], None),
        ("llama2", "sentencepiece", [PREPEND, replace(String=" "), "NFKC"], None),
        ("llama2", "sentencepiece", [PREPEND, PREPEND, replace(String=" ")], None),
        ("llama2", "sentencepiece", replace(" ", Regex=" {2,}"), metaspace("always")),
        ("llama2", "sentencepiece", "Strip", metaspace("always")),
        ("llama2", "sentencepiece", None, metaspace("always", split=True)),
        ("t5", "sentencepiece", None, ["WhitespaceSplit", metaspace("first")]),
        ("t5", "sentencepiece", None, ["WhitespaceSplit", metaspace("never")]),
        ("llama3", "gguf", None, [split(LLAMA3, "Removed"), BYTES]),
        ("llama3", "gguf", None, [split(REGROUPED.replace("?i:", "?:")), BYTES]),
        ("llama3", "gguf", None, [split(LLAMA3.replace("{1,3}", "{1,2}")), BYTES]),
    ],
)
def test_another_meaning_is_refused(preset, to, normalizer, pre_tokenizer):
    with pytest.raises(isotok.ConfigError, match="Cannot export"):
        exports.render(to, rewritten(preset, normalizer, pre_tokenizer).parsed)


def as_transformers_5_saves_llama():
    return rewritten("llama2", None, metaspace("first"))


def with_spaces_merged_last():
    """As in Mistral's file, where each run of spaces is also listed in all its splits."""
    document = trained("llama2").document
    merges = document["model"]["merges"]
    runs = [token for token in document["model"]["vocab"] if token.startswith("▁▁")]
    assert "▁▁" in runs
    vocab = document["model"]["vocab"]
    splits = [[run[:cut], run[cut:]] for run in runs for cut in range(1, len(run))]
    late = sorted((s for s in splits if set(s) <= vocab.keys()), key=lambda s: -len(s[0]))
    merges[:] = [merge for merge in merges if "".join(merge) not in runs] + late
    return reloaded(document, "llama2")


def unspaced(texts):
    return [text for text in texts if not text.startswith((" ", "▁")) and "<" not in text]


@pytest.mark.parametrize("make", [as_transformers_5_saves_llama, with_spaces_merged_last])
def test_in_sentencepiece(make, tmp_path):
    theirs = sentencepiece.SentencePieceProcessor(*write("sentencepiece", make(), tmp_path))
    assert_same(make(), theirs.encode, unspaced(PLAIN_TEXTS + SPACES))


@pytest.mark.runtimes
def test_the_space_that_metaspace_leaves_out_is_warned_of_and_counted(tmp_path):
    tokenizer = as_transformers_5_saves_llama()
    with pytest.warns(isotok.IsotokWarning, match="Metaspace does not"):
        exports.render("sentencepiece", tokenizer.parsed, Progress())
    (tmp_path / "tokenizer.json").write_bytes(tokenizer.files["tokenizer.json"])
    (finding,) = (f for f in verify(str(tmp_path), [], 1000) if f.name == "sentencepiece")
    assert finding.status == "ok"
    assert "other ids on 1 (" in finding.detail and "that start with a space" in finding.detail


def with_a_whole_word():
    document = trained("llama3").document
    document["model"]["ignore_merges"] = True
    document["model"]["vocab"]["Ġzqxjk"] = len(trained("llama3"))
    return reloaded(document, "llama3")


def like_smollm():
    digits = corpora.documents(120) + ["a  1 b   22\n\n3"] * 50
    return train("gpt2", corpus=digits, pre_tokenizer=SMOLLM)


def like_seed_coder():
    return train("gpt2", split={"marks": False, "newlines": "apart"}, required_tokens="zqxjk")


def with_a_recipe():
    split = {"digits": 3, "digits_from": "right", "case": True, "max_run": 4}
    superwords = {"after": 600, "span": "letters"}
    return train("gpt2", split=split, superwords=superwords, required_tokens={"digits": 2})


WHOLE_WORDS = ["a zqxjk zqxjks zqxjk", "zqxjk 1234567 12;\n\n=====  x"]


@pytest.mark.parametrize("make", [with_a_whole_word, like_smollm, with_a_recipe])
def test_in_tiktoken(make, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tokenizer = make()
    ranks, _ = write("tiktoken", tokenizer, tmp_path)
    encoding = tiktoken.Encoding(
        "exported",
        pat_str=json.loads((tmp_path / "tokenizer.tiktoken.json").read_bytes())["pattern"],
        mergeable_ranks=tiktoken.load.load_tiktoken_bpe(ranks),
        special_tokens={},
    )
    assert_same(tokenizer, encoding.encode, [*PLAIN_TEXTS, *WHOLE_WORDS, *FEW_TEXTS[-8:]])


def test_a_whole_word_that_tiktoken_would_merge_is_refused():
    document = with_a_whole_word().document
    vocab = document["model"]["vocab"]
    vocab["qĀ"] = vocab.pop("Ġzqxjk")
    with pytest.raises(isotok.ConfigError, match="never make 'qĀ'"):
        exports.render("tiktoken", peers.ours_of(document).parsed)


@pytest.mark.runtimes
@pytest.mark.parametrize(
    "make",
    [
        as_transformers_5_saves_llama,
        with_spaces_merged_last,
        with_a_whole_word,
        like_smollm,
        like_seed_coder,
    ],
)
def test_in_llama_cpp(make, tmp_path):
    tokenizer = make()
    texts = unspaced(FEW_TEXTS + WHOLE_WORDS)
    assert_same(tokenizer, llama_cpp(*write("gguf", tokenizer, tmp_path)), texts, True)


@pytest.mark.runtimes
@pytest.mark.parametrize("options", [LLAMA, {}])
def test_a_sentencepiece_model_in_llama_cpp(options, tmp_path):
    write_model(tmp_path / "m.model", **options)
    tokenizer = isotok.Tokenizer.load(tmp_path / "m.model")
    texts = [text for text in FEW_TEXTS if "<" not in text and "\0" not in text]
    assert_same(tokenizer, llama_cpp(*write("gguf", tokenizer, tmp_path)), texts)


def test_gguf_of_the_default_preset_names_a_special_token_as_bos(tmp_path):
    fields = gguf.GGUFReader(*write("gguf", trained("multilingual"), tmp_path)).fields
    keys = gguf.Keys.Tokenizer
    end = trained("multilingual").get_id("<|endoftext|>")
    assert [fields[key].contents() for key in (keys.BOS_ID, keys.EOS_ID)] == [end, end]
    assert not fields[keys.ADD_BOS].contents()


def test_gguf_is_refused_where_no_token_can_be_bos():
    plain = peers.ours_of(trained("gpt2").document | {"added_tokens": []})
    with pytest.raises(isotok.ConfigError, match="takes id 11"):
        exports.render("gguf", plain.parsed, Progress())


def test_gguf_says_what_the_converter_needs(tmp_path, capsys):
    trained("llama2").save(tmp_path / "in")
    assert main(["export", str(tmp_path / "in"), "--to", "gguf", "-o", str(tmp_path / "out")]) == 0
    assert "tokenizer.model" in capsys.readouterr().err
