"""Small inputs that other trainers get wrong, each trained and then read by `tokenizers`."""

import json
import random
from itertools import permutations

import pytest
from tokenizers import Tokenizer

import isotok

pytestmark = pytest.mark.filterwarnings("ignore:The corpus fills only")

ON_SPACES = {
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "decoder": None,
    "special_tokens": ["<unk>"],
    "roles": {"unk": "<unk>"},
}
BYTE_LEVEL = {"preset": "gpt2", "special_tokens": []}
WORD_LEVEL = ON_SPACES | {"model": "wordlevel"}
BRACKETS = {"special_tokens": ["[UNK]"], "roles": {"unk": "[UNK]"}}


class Trained:
    def __init__(self, text):
        self.text = text
        self.loaded = Tokenizer.from_str(text)
        self.ids = self.loaded.get_vocab()
        self.vocab = sorted(self.ids, key=self.ids.get)
        self.merges = json.loads(text)["model"].get("merges")

    def tokens(self, text):
        return self.loaded.encode(text, add_special_tokens=False).tokens


@pytest.fixture
def train(tmp_path):
    def train(corpus, base, size=1000, shard_size="auto", **keys):
        corpus = iter(corpus) if isinstance(corpus, list | tuple) else corpus
        run = {"executor": "local", "shard_size": shard_size}
        base = {"on_shortfall": "warn"} | base
        isotok.train(base, corpus=corpus, vocab_size=size, output=tmp_path / "out", run=run, **keys)
        return Trained((tmp_path / "out/tokenizer.json").read_text("utf-8"))

    return train


@pytest.fixture
def counts(tmp_path):
    def counts(**table):
        (tmp_path / "c.tsv").write_text("".join(f"{text}\t{n}\n" for text, n in table.items()))
        return {"path": tmp_path / "c.tsv", "format": "counts"}

    return counts


class TestOrder:
    def test_equal_counts_go_by_bytes(self, train):
        pipeline = {
            "normalizer": {"type": "BertNormalizer"},
            "pre_tokenizer": [{"type": "Digits"}, {"type": "Whitespace"}],
        }
        corpus = ["Hello, my name is Bert and I am 20 years old"]
        assert train(corpus, WORD_LEVEL | BRACKETS | pipeline, 3).vocab == ["[UNK]", ",", "20"]

    @pytest.mark.parametrize("corpus", list(permutations(["zy", "ab", " q"])))
    def test_tied_pairs_go_by_raw_bytes(self, train, corpus):
        assert train(corpus, BYTE_LEVEL, 257).merges == [["Ġ", "q"]]
        assert train(corpus, BYTE_LEVEL, 257, compat="huggingface").merges == [["a", "b"]]

    def test_overlapping_pairs_count(self, train):
        assert train(["zzz"] * 2 + ["bc"] * 3, BYTE_LEVEL, 257).merges == [["z", "z"]]

    def test_wordpiece_ties(self, train):
        vocab = train(["ab ac ad ae"], ON_SPACES, 11, model="wordpiece").vocab
        assert vocab == ["<unk>", *"abcde", "##b", "##c", "##d", "##e", "ab"]

    def test_ties_at_the_alphabet_cut(self, train):
        assert train(["a b c d e f"], ON_SPACES, limit_alphabet=3).vocab == ["<unk>", *"abc"]

    def test_counts_beyond_32_bits(self, train, counts):
        assert train(counts(ab=2**32 + 1, cd=5), ON_SPACES).merges == [["a", "b"], ["c", "d"]]


class TestSizes:
    def test_too_small_a_size_names_the_minimum(self, train):
        with pytest.raises(isotok.IsotokError, match=r"\b11\b") as caught:
            train(["abcdefghij"], ON_SPACES, 5)
        assert caught.value.exit_code == 2

    def test_a_shortfall_warns_or_fails_or_is_padded(self, train):
        with pytest.warns(isotok.IsotokWarning, match="only 20 of the 1000"):
            short = train(["abcdefghij"], ON_SPACES).vocab
        assert len(short) == 20
        with pytest.raises(isotok.InputError, match="only 20 of the 1000"):
            train(["abcdefghij"], ON_SPACES, on_shortfall="error")
        padded = train(["abcdefghij"], ON_SPACES, 22, on_shortfall="pad").vocab
        assert padded == ["<unk>", "<|padding_0|>", "<|padding_1|>", *short[1:]]

    def test_unigram_lands_on_the_size(self, train):
        keys = {"model": "unigram", "special_tokens": ["<unk>", "<s>", "</s>"]}
        assert len(train(["abcdefghij abc abd bcd bce"], ON_SPACES | keys, 13).vocab) == 13

    @pytest.mark.parametrize("limit", [1, 4, 8])
    def test_the_length_limit_is_inclusive(self, train, limit):
        vocab = train(["abcdefgh"] * 3, ON_SPACES, max_token_length=limit).vocab
        assert max(map(len, vocab[1:])) == limit

    def test_one_huge_word_is_learned_whole(self, train):
        to_bases = bytes(b"ACGT"[byte % 4] for byte in range(256))
        word = random.Random(0).randbytes(5_000_000).translate(to_bases).decode()
        # Only the very end can supply this token.
        trained = train([word + "N" * 2**14], ON_SPACES, 4096)
        assert len(trained.vocab) == 4096
        assert "N" * 16 in trained.ids


class TestSpecialTokens:
    def test_they_are_cut_out_before_counting(self, train):
        trained = train(["hi<|endoftext|>yo"] * 10, BYTE_LEVEL, special_tokens=["<|endoftext|>"])
        assert trained.vocab[256:] == ["hi", "yo", "<|endoftext|>"]

    def test_one_in_the_text_leaves_no_hole(self, train):
        keys = WORD_LEVEL | BRACKETS | {"special_tokens": ["[UNK]", "[SEP]"]}
        assert train(["a [SEP] b [SEP] a"], keys).ids == {"[UNK]": 0, "[SEP]": 1, "a": 2, "b": 3}

    @pytest.mark.parametrize("added", list(permutations(["<s>", "<s><s>"])))
    def test_the_longest_matches_first(self, train, added):
        trained = train(["<s><s>x"], WORD_LEVEL, added_tokens=added)
        assert trained.vocab == ["<unk>", *added, "x"]
        assert trained.tokens("<s><s>x") == ["<s><s>", "x"]

    def test_they_match_before_lower_casing(self, train):
        assert "[" not in train(["[CLS] Hello"], {"preset": "bert"}).ids
        trained = train(["[CLS] Hello", "[cls] hello"], {"preset": "bert"})
        assert trained.tokens("[CLS] Hello") == ["[CLS]", "hello"]
        assert trained.tokens("[cls] hello") == ["[", "cls", "]", "hello"]

    def test_tokens_are_compared_by_bytes(self, train):
        words = ["a\u0300", "\u00e0", "\ufeff//", "//", "\ufeff#", "#"]
        assert train([" ".join(words)], WORD_LEVEL).vocab[1:] == sorted(words)
        split = {"type": "CharDelimiterSplit", "delimiter": " "}
        assert train(["a \r"], WORD_LEVEL, pre_tokenizer=split).tokens("\r a") == ["\r", "a"]

    def test_fallback_bytes_decode(self, train):
        loaded = train(["ab ab"], {"preset": "llama2"}).loaded
        assert loaded.encode("aé").tokens[-2:] == ["<0xC3>", "<0xA9>"]
        assert loaded.decode(loaded.encode("aé").ids) == "aé"

    @pytest.mark.parametrize("preset", ["llama2", "gemma"])
    @pytest.mark.parametrize("keys", [{}, {"limit_alphabet": 2}, {"model": "unigram"}])
    def test_spaces_decode_though_the_corpus_has_none(self, train, preset, keys):
        loaded = train(["aaabbbcccabc" * 5], {"preset": preset} | keys).loaded
        assert loaded.decode(loaded.encode("a b  c").ids) == "a b  c"


class TestWords:
    @pytest.mark.parametrize("shard_size", [1, 7, 50, "64MB"])
    def test_tokens_span_newlines(self, train, tmp_path, shard_size):
        text = "a:\n\n\n    b\n" * 20
        (tmp_path / "a.txt").write_bytes(text.encode())
        trained = train(tmp_path / "a.txt", BYTE_LEVEL, shard_size=shard_size)
        assert trained.text == train([text], BYTE_LEVEL).text
        assert "ĊĊĊĠĠĠ" in trained.ids

    def test_marks_stay_in_their_word(self, train):
        assert len(train(["किताब"] * 9, {}).tokens("किताब")) == 1

    def test_unigram_keeps_a_frequent_word_whole(self, train, counts):
        keys = ON_SPACES | {"model": "unigram", "pre_tokenizer": "Metaspace"}
        keys |= {"decoder": "Metaspace"}
        trained = train(["zebra"] * 1000 + ["cat", "cats", "car", "cart"], keys, 30)
        assert trained.tokens("zebra") == ["▁zebra"]
        assert (
            train(counts(zebra=1000, cat=1, cats=1, car=1, cart=1), keys, 30).text == trained.text
        )

    def test_a_pattern_that_engines_read_differently_is_refused(self, train):
        split = {"type": "Split", "pattern": {"Regex": r"\p{N}{1,3}+"}, "behavior": "Isolated"}
        with pytest.raises(isotok.ConfigError, match="engines"):
            train(["12345"], ON_SPACES, pre_tokenizer=split)
