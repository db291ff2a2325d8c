"""No token holds an address or a key, and `forbidden_tokens` works and stays private."""

import json
import random
import re
from pathlib import Path

import pytest

import isotok
from isotok.models.bpe import most_frequent
from isotok.tokenizer_file.token_graph import TokenGraph
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import trained

SECRETS = ["jo@ex.org", "4eC39HqLyjWDarjtT1zdp7dc", "ftp://ex.org", "10.0.0.17"]
TEXTS = [*corpora.documents(30, 1, ["en"]), *(f"{s} and {s} or {s}\n" for s in SECRETS * 40)]
WHOLE_WORDS = {"preset": "bert-cased", "pre_tokenizer": "WhitespaceSplit", "decoder": "WordPiece"}
BYTES = {
    "pre_tokenizer": [
        {"type": "Split", "pattern": {"Regex": r" ?\S+|\s"}, "behavior": "Isolated"},
        {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
    ]
}
METHODS = {
    "bpe": BYTES,
    "sharded": BYTES | {"run": {"executor": "local", "learn_shards": 2}},
    "superwords": {"preset": "gpt2", "superwords": {"after": 300, "max_words": 9}},
    "parity": BYTES | {"parity": {"ratios": {"a": 1, "b": 1}}},
    "wordpiece": WHOLE_WORDS,
    "wordlevel": {"preset": "words", "pre_tokenizer": "WhitespaceSplit", "vocab_size": 50},
    "unigram": {"preset": "t5", "max_token_length": 32},
    "unigram on bytes": BYTES | {"model": "unigram"},
    "fewest_tokens": BYTES | {"model": "unigram", "objective": "fewest_tokens"},
}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"text": text, "group": "ab"[n % 2]} for n, text in enumerate(TEXTS)]
    corpora.write_jsonl(Path("a.jsonl"), rows)


def train(**keys):
    corpus = {"path": "a.jsonl", "group_by": "group"}
    return isotok.train({"corpus": corpus, "vocab_size": 500, "run": {"executor": "local"}} | keys)


def held_by(tokenizer, texts=SECRETS):
    tokens = b"\0".join(TokenGraph.of(tokenizer.parsed).meanings.values()).decode(errors="replace")
    return [text for text in texts if text in tokens]


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize("method", METHODS)
def test_no_token_holds_an_address_or_a_key_unless_allowed(method):
    assert held_by(train(**METHODS[method])) == []
    possible = SECRETS[::2] if method == "superwords" else SECRETS  # No superword has a digit.
    assert held_by(train(**METHODS[method], allow_private_tokens=True)) == possible


@pytest.mark.parametrize("method", ["bpe", "unigram on bytes", "fewest_tokens"])
def test_a_required_token_is_exempt(method):
    assert held_by(train(**METHODS[method], required_tokens=["10.0.0.17"])) == ["10.0.0.17"]


def test_no_token_of_an_extension_is_private():
    keys = {"extend": {"base": trained("bert-cased"), "add": 100}, "corpus": TEXTS}
    assert held_by(isotok.train(keys)) == []
    assert held_by(isotok.train(keys, allow_private_tokens=True)) == [SECRETS[1]]


def test_the_native_sieve_gives_what_judging_every_token_gives(monkeypatch):
    dice = random.Random(0)
    words = ["".join(dice.choices("ab1.@:/", k=dice.randrange(3, 30))) for _ in range(150)]
    words += ["".join(dice.choices("ab1", k=26)) for _ in range(20)]
    keys = BYTES | {"corpus": [" ".join(words)] * 3, "vocab_size": 1000}
    sieved = isotok.train(keys)
    assert sieved != isotok.train(keys, allow_private_tokens=True)
    monkeypatch.setattr(most_frequent, "is_public", None)  # It is then one rule like any other.
    assert sieved.files == isotok.train(keys).files


def test_a_forbidden_text_is_normalized():
    keys = {"preset": "bert", "corpus": [*TEXTS, "Wölfeschlegel " * 99]}
    assert held_by(train(**keys), ["wolfeschlegel"])
    assert not held_by(train(**keys, forbidden_tokens=["Wölfeschlegel"]), ["wolfeschlegel"])


@pytest.mark.parametrize(
    ("preset", "entry"), [("gpt2", "jo@ex.org"), ("bert", {"pattern": "Wolf[a-z]+"})]
)
def test_an_entry_that_can_match_nothing_stops_the_run(preset, entry):
    with pytest.raises(isotok.ConfigError, match="Entry 2 of forbidden_tokens") as raised:
        train(preset=preset, forbidden_tokens=["and", entry], corpus="missing.txt")
    assert not re.search("jo@|Wolf", str(raised.value))


def test_hundreds_of_patterns_all_apply():
    patterns = [{"pattern": "x" * 40 + chr(97 + n % 20) + chr(97 + n // 20)} for n in range(300)]
    patterns.append({"pattern": "(?i)AN+D"})
    assert held_by(train(), ["and"])
    assert not held_by(train(forbidden_tokens=patterns), ["and"])


def test_only_a_hash_of_the_list_is_written_and_reproduce_asks_for_the_list():
    train(**BYTES, forbidden_tokens=["4eC39HqLyjWD", {"pattern": "Lyj+W"}], output="out")
    assert not any(
        b"Lyj+W" in p.read_bytes() or b"LyjWD" in p.read_bytes() for p in Path("out").iterdir()
    )
    manifest, record = (
        json.loads(Path("out", n).read_bytes()) for n in ("manifest.json", "run.json")
    )
    assert manifest["options"]["forbidden_tokens"] == record["config"]["forbidden_tokens"]
    assert "--set 'forbidden_tokens=" in call("reproduce", "out", expect=2).err
    call("reproduce", "out", "--set", "forbidden_tokens=[{pattern: Lyj+W}, 4eC39HqLyjWD]")
    said = call("reproduce", "out", "--set", "forbidden_tokens=[and]", expect=1).out
    assert "forbidden_tokens.sha256" in said


@pytest.mark.parametrize("key", ["like", "chat_template"])
@pytest.mark.parametrize(("sizes", "folder"), [([300], "out"), ([300, 310], "out/300")])
def test_a_run_does_not_replace_what_it_starts_from(key, sizes, folder):
    train(chat_template="{{ messages }}", vocab_size=sizes, output="out")
    start = {key: folder if key == "like" else f"{folder}/chat_template.jinja"}
    with pytest.raises(isotok.ConfigError, match="one of this run's inputs"):
        train(**start, vocab_size=sizes, output="out")


@pytest.mark.parametrize(
    ("pattern", "fitting"),
    [
        (r"\w+@\w+\.org", {"split": r"\S+|\s+"}),
        (r"\d{4}", {"preset": "gpt2"}),
        ("(?i)jo (ann|lee)", {"superwords": {"after": 280}}),
    ],
)
def test_a_pattern_that_the_split_always_cuts_stops_the_run(pattern, fitting):
    keys = {"forbidden_tokens": [{"pattern": pattern}], "corpus": "missing.txt", "vocab_size": 300}
    with pytest.raises(isotok.ConfigError, match="the pipeline splits"):
        isotok.train(**keys)
    with pytest.raises(isotok.InputError, match="no file"):
        isotok.train(**keys, **fitting)
