"""The native scanners, vector and portable, against the pre-tokenizers of `tokenizers`."""

import random
import unicodedata
from functools import cache
from itertools import groupby

import pytest
from tokenizers import Regex, pre_tokenizers

from isotok.strings import Strings
from isotok.text.scanners import PORTABLE_VARIABLE, named_scanner
from isotok.text.specs import split_name
from isotok.text.splits import LINE_PATTERNS, MARKED_PATTERNS, PATTERNS, byte_level_split
from tests import corpora
from tests.text.loader import scanned

BY_PATTERN = {
    **PATTERNS,
    **{f"{name}-marks": pattern for name, pattern in MARKED_PATTERNS.items()},
    **{f"lines-{n}": pattern for n, pattern in LINE_PATTERNS.items()},
}
NAMES = [*BY_PATTERN, "Whitespace", "WhitespaceSplit", "BertPreTokenizer"]

KINDS = [
    "abzsdtmlrve",
    "ASTMDLRVEZ",
    "0123456789",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t\x0b\x0c",
    "'",
    "!#./_-(",
    "\x00\x1c\x7f",
    "éяſǅʰЖक𠮷",
    "中あカー・゠龥龦",
    "\u0301\u093f\u20dd\u3099",
    "½٣Ⅷ𝟘",
    "\u00a0\u0085\u2028\u3000",
    "…—€😀’▁",
    "\u200d\ufeff\ue000\U000e0fff",
    ["'s", "'ll", "'RE", "'ve", "'ſ", "'d", "'l"],
]


def random_texts(seed, count):
    """Runs drawn from a few classes at a time, long enough to cross several vector windows."""
    dice = random.Random(seed)
    for _ in range(count):
        kinds = dice.sample(KINDS, dice.randint(1, 7))
        runs = (
            dice.choices(dice.choice(kinds), k=dice.choice([1, 1, 1, 1, 2, 2, 3, 5, 9, 70]))
            for _ in range(dice.choice([0, 1, 3, 10, 40]))
        )
        yield "".join(piece for run in runs for piece in run)


def oracle(name):
    if name not in BY_PATTERN:
        return getattr(pre_tokenizers, name)()
    patterns = BY_PATTERN[name]
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(p), "isolated") for p in patterns])


def split(scanner, texts):
    return [[word.decode() for word in words] for words in scanned(scanner, Strings.of(texts))]


def assert_agrees(name, texts, monkeypatch):
    theirs = oracle(name)
    expected = [[word for word, _ in theirs.pre_tokenize_str(text)] for text in texts]
    for portable in "01":
        monkeypatch.setenv(PORTABLE_VARIABLE, portable)
        for found, wanted in zip(split(named_scanner(name), texts), expected, strict=True):
            assert found == wanted


@pytest.mark.parametrize("name", NAMES)
def test_random_strings(name, monkeypatch):
    assert_agrees(name, [*random_texts(1, 3000), *corpora.documents(100)], monkeypatch)


@cache
def every_code_point():
    """Each stretch of one category as a run, which any odd member would break, and then the
    stretch's first character between neighbours that tell the classes apart."""
    characters = (chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
    runs = ["".join(run) for _, run in groupby(characters, unicodedata.category)]
    return [run + "\na{0}B!{0}1{0}{0}\n'{0} {0}!{0}a".format(run[0]) for run in runs]


@pytest.mark.parametrize("name", NAMES)
def test_every_code_point(name, monkeypatch):
    assert_agrees(name, every_code_point(), monkeypatch)


@pytest.mark.parametrize("name", BY_PATTERN)
def test_a_known_pattern_finds_its_scanner(name):
    assert split_name(byte_level_split(name if name in PATTERNS else BY_PATTERN[name])) == name


def test_another_pattern_finds_none():
    assert split_name(byte_level_split(PATTERNS["gpt2"] + "|x")) is None


def test_the_counting_split_parts_spaces_digits_lines_and_scripts():
    text = "▁the▁▁▁cat42\n\nмирpeace▁किताब日本のカード,x"
    assert split(named_scanner("scripts"), [text]) == [
        ["▁the", "▁▁", "▁cat", "4", "2", "\n\n", "мир", "peace", "▁किताब", "日本のカード", ",", "x"]
    ]


def test_the_counting_split_loses_nothing():
    texts = list(random_texts(2, 1000))
    assert ["".join(words) for words in split(named_scanner("scripts"), texts)] == texts
