"""from_tiktoken, from_wordpiece and from_bpe."""

import base64
import io
import json
import random

import pytest
import tiktoken
import tiktoken.load
import tokenizers

import isotok
from isotok import Tokenizer
from isotok.common.byte_level import unspell
from isotok.formats import exports
from isotok.text.splits import PATTERNS
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import trained

CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
BERT_VOCAB = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\n##s\n[\n]\ncls\nжук\n"
NO_MERGES = "#version: 0.2\n"
SAVED_AS = {
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "a last line of spaces": lambda text: f"{text}  \n".encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank last lines": lambda text: f"{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


def stream(text):
    return io.BytesIO(text.encode() if isinstance(text, str) else text)


def ranks_file(ranks):
    return stream(b"".join(b"%b %d\n" % (base64.b64encode(t), rank) for t, rank in ranks.items()))


def assert_same_as_tiktoken(ranks, pattern, texts):
    special = {"<|endoftext|>": 5000, "<s>": 5007}
    theirs = tiktoken.Encoding("t", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special)
    ours = Tokenizer.from_tiktoken(ranks_file(ranks), pattern, special)
    for text in texts:
        assert list(ours.encode(text).ids) == theirs.encode(text, allowed_special="all"), text
    saved = peers.theirs_of(ours)
    peers.assert_same_ids(ours, saved, texts)


@pytest.mark.parametrize(
    "pattern", [CL100K, R50K, PATTERNS["o200k"], r"^\p{L}|(?:0\d|[$^\]]){1,2}+|[a-z]+|\s$"]
)
def test_patterns_mean_what_they_do_in_tiktoken(pattern):
    vocab = peers.pair("byte-level")[0].vocab
    ranks = {unspell(token): id for token, id in vocab.items() if token not in peers.SPECIAL}
    assert_same_as_tiktoken(ranks, pattern, [*peers.texts(), "00000000 a \n \nb \n ", "a $^]"])


@pytest.mark.parametrize("seed", range(10))
def test_ranks_that_no_trainer_made(seed):
    dice = random.Random(seed)

    def word(longest):
        return "".join(dice.choices("ab", k=dice.randint(2, longest)))

    tokens = [bytes([byte]) for byte in range(256)] + [word(6).encode() for _ in range(30)]
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys(tokens))}
    assert_same_as_tiktoken(ranks, PATTERNS["gpt2"], [word(size) for size in (6, 20, 90) * 30])


def test_special_tokens_survive_lower_casing_whether_passed_or_defaulted():
    passed = ["[MASK]", "[SEP]", "[CLS]", "[UNK]", "[PAD]"]
    tokenizer = Tokenizer.from_wordpiece(stream(BERT_VOCAB), special_tokens=passed)
    passed.clear()
    assert tokenizer == Tokenizer.from_wordpiece(stream(BERT_VOCAB))

    def values(text):
        return [token.value for token in tokenizer.encode(text, add_special_tokens=False).tokens]

    assert values("[CLS] Hellos") == ["[CLS]", "hello", "##s"]
    assert values("[cls] hello") == ["[", "cls", "]", "hello"]
    assert tokenizer.decode(tokenizer.encode("Hellos").ids) == "hellos"


@pytest.mark.parametrize("first", ["\ufeff#", "a"])
def test_odd_tokens_load_as_themselves(first):
    tokens = list(dict.fromkeys([first, "\ufeff#", "#", "a\u0300", "à", "\r", "\u2028", "[UNK]"]))
    vocab = {token: id for id, token in enumerate(tokens)}
    assert Tokenizer.from_wordpiece(stream("\n".join(tokens))).vocab == vocab
    files = stream(json.dumps(vocab, ensure_ascii=False)), stream(NO_MERGES)
    assert Tokenizer.from_bpe(*files, pattern=None).vocab == vocab


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(save, tmp_path):
    (tmp_path / "vocab.txt").write_bytes(save(BERT_VOCAB))
    clean = Tokenizer.from_wordpiece(stream(BERT_VOCAB))
    assert Tokenizer.from_wordpiece(tmp_path / "vocab.txt") == clean
    files = exports.render("vocab", trained("gpt2").parsed).values()
    resaved = Tokenizer.from_bpe(*(stream(save(file.decode())) for file in files))
    assert resaved == Tokenizer.from_bpe(*map(stream, files))
    ranks = "YQ== 0\nYg== 1\nYWI= 2\n"
    assert Tokenizer.from_tiktoken(stream(save(ranks)), "gpt2").encode("aba").ids == (2, 0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("byte-level", {}),
        ("prefix", {"pattern": None, "prefix": "##", "unk_token": "<unk>"}),
        ("suffix", {"pattern": None, "suffix": "</w>", "unk_token": "<unk>"}),
    ],
)
def test_bpe_files_that_tokenizers_wrote(name, options, tmp_path):
    _, theirs = peers.pair(name)
    ours = Tokenizer.from_bpe(*theirs.model.save(str(tmp_path)), **options)
    texts = ["the stop <s> chain", "</s>"]
    peers.assert_same_ids(ours, theirs, texts)
    peers.assert_same_text(ours, theirs, texts)


def test_lost_merges_are_refused():
    vocab, merges = exports.render("vocab", trained("gpt2").parsed).values()
    half = b"".join(merges.splitlines(keepends=True)[:-400])
    with pytest.raises(isotok.InputError, match="never make 400 of the tokens"):
        Tokenizer.from_bpe(stream(vocab), stream(half))
    assert len(Tokenizer.from_bpe(stream(vocab), stream(half), allow_unreachable=True)) == 1200


def exported(preset):
    return map(stream, exports.render("vocab", trained(preset).parsed).values())


@pytest.mark.parametrize(
    ("preset", "wrong"),
    [("multilingual", {}), ("llama3", {}), ("o200k", {}), ("gpt2", {"pattern": "qwen2"})],
)
def test_a_wrong_split_is_refused_and_the_right_one_named(preset, wrong):
    with pytest.raises(isotok.InputError, match=f"pattern='{preset}'"):
        Tokenizer.from_bpe(*exported(preset), **wrong)
    ours = Tokenizer.from_bpe(*exported(preset), pattern=preset)
    theirs = peers.theirs_of(trained(preset))
    for text in peers.texts():
        assert list(ours.encode(text).ids) == theirs.encode(text, add_special_tokens=False).ids


def test_marks_that_were_not_named_are_refused(tmp_path):
    with pytest.raises(isotok.InputError, match="marks spaces"):
        Tokenizer.from_bpe(*exported("gpt2"), pattern=None)
    for name, said in (("prefix", "needs the token '##"), ("suffix", "prefix or suffix")):
        with pytest.raises(isotok.InputError, match=said):
            Tokenizer.from_bpe(*peers.pair(name)[1].model.save(str(tmp_path)), pattern=None)


def test_a_cased_vocabulary_is_not_lower_cased():
    with pytest.raises(isotok.InputError, match="lowercase=False fits"):
        Tokenizer.from_wordpiece(*exported("bert-cased"))
    ours = Tokenizer.from_wordpiece(*exported("bert-cased"), lowercase=False)
    peers.assert_same_ids(ours, peers.theirs_of(trained("bert-cased")), peers.texts())


def test_an_empty_token_keeps_its_rank(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    (path := tmp_path / "whisper.tiktoken").write_bytes(ranks_file(ranks).read() + b"= 257\n")
    ours = Tokenizer.from_tiktoken(path, "gpt2", {"<|end|>": 258})
    assert tiktoken.load.load_tiktoken_bpe(str(path))[ours.get_bytes(257)] == 257
    assert ours.encode("ab<|end|>").ids == (256, 258) and ours.decode([256, 257]) == "ab"
    assert peers.theirs_of(ours).encode("ab<|end|>").ids == [256, 258]
    assert exports.render("tiktoken", ours.parsed)["tokenizer.tiktoken"] == path.read_bytes()


def test_fallback_bytes_in_a_vocabulary_are_used():
    vocab = {token: id for id, token in enumerate([*peers.BYTES, "a"])}
    tokenizer = Tokenizer.from_bpe(stream(json.dumps(vocab)), stream(NO_MERGES), pattern=None)
    assert tokenizer.encode("aé").ids == (256, 0xC3, 0xA9)
    assert tokenizer.decode([0xC3, 0xA9]) == "é"


REFUSED = {
    "line 3: 'a' already has id 0": lambda: Tokenizer.from_wordpiece(stream("a\n[UNK]\na")),
    "is empty": lambda: Tokenizer.from_bpe(stream('{"a": 0}'), stream("")),
    "line 2: this is not UTF-8": lambda: Tokenizer.from_wordpiece(stream(b"a\n\xe9")),
    r"has no '\[UNK\]'": lambda: Tokenizer.from_wordpiece(stream("a")),
    "Cannot read absent.txt": lambda: Tokenizer.from_wordpiece("absent.txt"),
    "line 2: expected a token in": lambda: Tokenizer.from_tiktoken(stream("YQ== 0\n! 1"), "gpt2"),
    "'a' and 'b' both have id 0": lambda: Tokenizer.from_tiktoken(stream("YQ== 0\nYg== 0"), "gpt2"),
    "'a' and '<s>' both": lambda: Tokenizer.from_tiktoken(stream("YQ== 0"), "gpt2", {"<s>": 0}),
    "no split pattern": lambda: Tokenizer.from_tiktoken(stream("YQ== 0"), "gpt-2"),
    "gives 'a' the id 1.0": lambda: Tokenizer.from_bpe(stream('{"a": 1.0}'), stream(NO_MERGES)),
    "half of a character": lambda: Tokenizer.from_bpe(stream(r'{"\ud800": 0}'), stream(NO_MERGES)),
    "lists 'a' twice": lambda: Tokenizer.from_bpe(stream('{"a": 0, "a": 1}'), stream(NO_MERGES)),
    "too deep": lambda: Tokenizer.from_bpe(stream("[" * 100_000), stream(NO_MERGES)),
    "line 1: expected two tokens": lambda: Tokenizer.from_bpe(stream('{"a": 0}'), stream("a")),
    "not a byte-level vocabulary": lambda: Tokenizer.from_bpe(
        stream('{"a": 0}'), stream(NO_MERGES)
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(message):
    with pytest.raises(isotok.IsotokError, match=message) as caught:
        REFUSED[message]()
    assert caught.value.exit_code == 2


@pytest.mark.parametrize(
    "text", ["a\n\n[UNK]\nb", "a\r\n \t\r\n[UNK]\r\n\r\n\r\nb\r\n", "\n[UNK]\nb\na"]
)
def test_a_blank_line_in_vocab_txt_takes_an_id(text, tmp_path):
    (path := tmp_path / "vocab.txt").write_bytes(text.encode())
    theirs = tokenizers.models.WordPiece.read_file(str(path))
    ours = Tokenizer.from_wordpiece(path)
    assert ours.vocab == theirs
    ours.save(tmp_path / "out")
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))
    expected = [theirs[token] for token in ("b", "[UNK]", "a")]
    assert list(ours.encode("b c a").ids) == saved.encode("b c a").ids == expected
