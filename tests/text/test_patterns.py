"""Patterns mean what they mean to `tokenizers`, or are refused with the reason."""

import random

import pytest

from isotok.errors import ConfigError
from isotok.text import Pipeline, unicode
from isotok.text.patterns import regex_matcher
from tests.text import random_patterns, samples
from tests.text.loader import (
    assert_agrees,
    assert_cuts_are_safe,
    assert_paths_agree,
    counted,
    loader,
)


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def matches(pattern, text):
    return [w.decode() for w in Pipeline(None, split(pattern, "Removed", invert=True)).words(text)]


@pytest.mark.parametrize("batch", range(4))
def test_random_patterns(batch):
    accepted = 0
    for seed in range(batch * 50, batch * 50 + 50):
        dice, pattern = random.Random(seed), random_patterns.pattern(seed)
        spec = split(pattern, dice.choice(samples.BEHAVIORS), dice.random() < 0.3)
        try:
            pipeline = Pipeline(None, spec)
        except ConfigError:
            continue
        accepted += 1
        texts = random_patterns.texts(seed, 12)
        assert_agrees(texts, None, spec)
        assert_paths_agree(pipeline, texts)
        assert_cuts_are_safe(pipeline, texts[:2])
    assert accepted > 30


def assert_same_characters(pattern, text):
    spec = {"type": "Replace", "pattern": {"Regex": pattern + "+"}, "content": ""}
    ours, theirs = Pipeline(spec, None).normalize(text), loader(spec).normalizer.normalize_str(text)
    assert samples.first_difference(ours, theirs) is None, pattern


@pytest.mark.parametrize(
    "pattern", [r"\P{L}", r"\P{N}", r"\P{M}", r"\S", r"\W", r"[^\w]", r"\D", ".", "(?i:[^a-zσ])"]
)
def test_classes_on_every_code_point(pattern):
    assert_same_characters(pattern, samples.every_character())


def test_every_property_at_its_edges():
    for name, table in unicode.table("properties").items():
        codes = {code + step for code in unicode.table(table) for step in (-1, 0, 1)}
        text = "".join(chr(c) for c in sorted(codes) if 0 <= c < 0xD800 or 0xE000 <= c < 0x110000)
        assert_same_characters(rf"\p{{{name}}}", text)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\w$", "a\nb", ["a", "b"]),
        (r"^\w", "a\nb", ["a", "b"]),
        (r"\w\z", "a\nb", ["b"]),
        (r"(?m:a.b)", "a\nb", ["a\nb"]),
        (r"\s", "\x1c\x85", ["\x85"]),
        (r"\h+", " 0fg", ["0f"]),
        (r"(?i:'s)", "'S'ſ", ["'S", "'ſ"]),
        (r"[\p{L}&&[^a-c]]+", "adéb", ["dé"]),
        (r"(?>\p{N}{1,3})", "12345", ["123", "45"]),
        (r"(?<=a+|bc)d", "aad bcd cd", ["d", "d"]),
    ],
)
def test_what_engines_read_differently_is_read_as_the_loader_does(pattern, text, expected):
    assert matches(pattern, text) == expected
    assert_agrees([text], None, split(pattern))


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (r"\p{N}{1,3}+", "at character 11: .*possessive in tiktoken"),
        (r"a{2}?", "optional in tokenizers"),
        (r"a**", "repeat of a repeat"),
        (r"(a*)+", "what can match nothing"),
        (r"(?i:ss)", "one letter with two"),
        (r"(?i)[\p{L}]", "one letter with two"),
        (r"a(?i)b|c", "how far"),
        (r"(?s:.)", "read `\\(\\?s` differently"),
        (r"(?P<n>a)", "read `\\(\\?P` differently"),
        (r"(a)\1", "References"),
        (r"\pL", "in braces"),
        (r"\xe9", "in braces"),
        (r"\x{d800}", "not a character"),
        (r"\p{Klingon}", "`Klingon` is not"),
        (r"[[:klingon:]]", "no class"),
        (r"[z-a]", "a range must"),
        (r"[\w-a]", "a range must"),
        (r"[a&&]", "empty side"),
        (r"a{3,2}", "wrong way round"),
        (r"+a", "nothing to repeat"),
        (r"a)", "closes nothing"),
        (r"(?<=a(?=b))", "in a look-behind"),
        (r"(?<!a\z)", "in a look-behind"),
        *((pattern, "ends too soon") for pattern in ["(a", "[a", "a\\"]),
        ("a{10001}", "at most 10,000"),
        ("((ab){200}){200}", "too large"),
        ("(" * 40 + "a" + ")" * 40, "nests more than 32"),
        ("[" * 5000, "nests more than 32"),
        ("a" * 10_001, "longer than 10,000"),
        ("".join(map(chr, range(0x4E00, 0x5200))), "over 1,000 different"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_refusals_give_the_reason(pattern, reason):
    with pytest.raises(ConfigError, match=reason):
        Pipeline(None, split(pattern))


def test_endless_backtracking_times_out_on_both_paths(monkeypatch):
    # A look-behind for two characters keeps a pattern from being compiled.
    pipeline, text = Pipeline(None, split(r"(a|aa)+$(?<!bc)")), "a" * 200 + "!"
    monkeypatch.setattr(regex_matcher, "GRACE_SECONDS", 0.05)
    with pytest.raises(ConfigError, match=r"`\(a\|aa\)\+\$.*` timed out"):
        pipeline.words(text)
    with pytest.raises(ConfigError, match="backtracks too much"):
        counted(pipeline, [text])


def test_whether_a_pattern_times_out_does_not_depend_on_the_cuts():
    # Each line takes two fifths of the steps that are allowed. No match ends the second kind.
    for pattern, line in ((r"\w+!|\n", "x" * 9000 + "\n"), (r"\w+!", "x" * 9000 + " ")):
        pipeline = Pipeline(None, split(pattern + "(?<!bc)"))
        words = counted(pipeline, [line * 3])
        assert sum(len(word) * count for word, count in words.items()) == 3 * len(line)


@pytest.mark.parametrize("ending", ["", "(?<!bc)"], ids=["automaton", "matcher"])
def test_a_custom_pattern_takes_linear_time_on_long_runs(ending):
    pipeline = Pipeline(None, split(r"(?:ac|gt)+|\s*[\r\n]+|\s+(?!\S)|\s+" + ending))
    word, blank = b"acgt" * 2_500_000, b" " * 1_000_000
    assert counted(pipeline, [word, blank + b"x"]) == {word: 1, blank[1:]: 1, b" ": 1, b"x": 1}
