"""The hand-written scanners, vector and portable, against the pre-tokenizers of `tokenizers`."""

import random
import unicodedata
from collections import Counter
from functools import cache
from itertools import groupby

import pytest
from tokenizers import Regex, pre_tokenizers

from isotok import _core
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.text.patterns.automaton import PORTABLE_VARIABLE
from isotok.text.scanners import named_scanner
from isotok.text.specs import split_name
from isotok.text.splits import MARKED_PATTERNS, PATTERNS, byte_level_split
from tests.helpers import corpora
from tests.text.loader import scanned

BY_PATTERN = {
    **PATTERNS,
    **{f"{name}-marks": pattern for name, pattern in MARKED_PATTERNS.items()},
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
    "/\n",
    "\x00\x1c\x7f",
    "éяſǅʰЖक𠮷",
    "αΩ▁",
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


def at_every_place():
    """Phrases that are split by what comes well before or after, moved over a window's edge."""
    phrases = [
        "a\n  \n\t \n   b.\n\n  1234567 ½٣𝟘12\u3000\u3000x \u00a0 中",
        "it's's I'LL中Ab 'ſx a中ABC. 中ABCd é\u0301Ж'd",
        "😀'll 𠮷'll…'ve 're\u3000\u3000𠮷",
        "a'll .'ll 1've  x\t\t'd",
        ";\n//\n/*x*/\n/ !\u0301a 😀\u20dd\n/A .abé ・カ\x00a",
        "я\u0301\u0301я\u0301a ▁▁α \u0301α𠮷あ\t\t…,",
    ]
    for phrase in phrases:
        for place in range(70):
            text = "x-" * (place // 2) + "1" * (place % 2) + phrase
            yield from (text, text + " on" * 90, text[:64])


def scripts_pattern():
    """The training-only split, for the scripts that these tests' own strings have."""
    mark = r"[\p{M}\p{Inherited}]"
    named = [r"\p{Latin}", r"\p{Greek}", r"\p{Cyrillic}", r"\p{Devanagari}"]
    named.append(r"\p{Han}\p{Hiragana}\p{Katakana}ー")
    sets = [*(f"[{script}]" for script in named), f"[^{''.join(named)}]"]
    apart = rf"(?!{mark}|[\p{{Nd}}\s▁])"
    runs = [f"[ ▁]?{apart}{script}(?:{apart}{script}|{mark})*" for script in sets]
    blanks = [f"[ ▁]+(?=[ ▁]{apart}.)", "[ ▁]+", r"[\r\n]+", r"[^\S \r\n]+"]
    return "|".join([*runs, *blanks, r"\p{Nd}", f"{mark}+"])


def oracle(name):
    if name == "scripts":
        return pre_tokenizers.Split(Regex(scripts_pattern()), "isolated")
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
    counts = Counter(word.encode() for words in expected for word in words)
    for portable in "01":
        monkeypatch.setenv(PORTABLE_VARIABLE, portable)
        for found, wanted in zip(split(named_scanner(name), texts), expected, strict=True):
            assert found == wanted
        # Here the texts are rows of one buffer, so a window holds the start of the next text too.
        counter = _core.Counter()
        counter.count(named_scanner(name), Strings.of(texts))
        [table] = WordTable.drain(counter)
        assert table.to_dict() == counts


@pytest.mark.parametrize("name", NAMES)
def test_random_strings(name, monkeypatch):
    assert_agrees(name, [*random_texts(1, 3000), *corpora.documents(100)], monkeypatch)


@pytest.mark.parametrize(
    "name", ["gpt2", "llama3", "o200k", "deepseek-v3", "scripts", "BertPreTokenizer"]
)
def test_the_edges_of_windows(name, monkeypatch):
    assert_agrees(name, list(at_every_place()), monkeypatch)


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


def test_the_counting_split_on_random_strings(monkeypatch):
    assert_agrees("scripts", list(random_texts(2, 2000)), monkeypatch)


def test_the_counting_split_of_every_script_needs_no_vector_instructions(monkeypatch):
    texts, results = [*every_code_point(), *corpora.documents(100)], []
    for portable in "01":
        monkeypatch.setenv(PORTABLE_VARIABLE, portable)
        results.append(split(named_scanner("scripts"), texts))
    assert results[0] == results[1]
    assert ["".join(words) for words in results[0]] == texts
