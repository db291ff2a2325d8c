"""Compiled splits, vector and portable, against `tokenizers` and `regex`."""

import random
from collections import Counter

import pytest

from isotok.common.strings import Strings
from isotok.text import Pipeline
from isotok.text.patterns.automaton import PORTABLE_VARIABLE, Automaton
from isotok.text.split_options import SplitOptions
from isotok.text.splits import LINE_PATTERNS
from tests.helpers.published_splits import SPLITS, THREES_FROM_THE_RIGHT
from tests.text import random_patterns, samples
from tests.text.loader import assert_cuts_are_safe, counted, in_bulk, loader
from tests.text.test_patterns import split
from tests.text.test_scanners import random_texts

KNOWN = {
    **SPLITS,
    **{f"lines-{digits}": [pattern] for digits, pattern in LINE_PATTERNS.items()},
    "options": [SplitOptions(3, "right", case=True, max_run=16).pattern],
    "long runs": [SplitOptions(max_run=120).pattern],
}


def is_compiled(pipeline):
    """Whether the pipeline ends with one automaton, and not with the matcher."""
    return type(pipeline.segments(Strings.of([])).scanner).__name__ in ("Scanner", "LongRunScanner")


def assert_same_words(steps, texts, monkeypatch):
    theirs = loader(None, steps).pre_tokenizer
    expected = [[word.encode() for word, _ in theirs.pre_tokenize_str(text)] for text in texts]
    for portable in "01":
        monkeypatch.setenv(PORTABLE_VARIABLE, portable)
        pipeline = Pipeline(None, steps)
        assert in_bulk(pipeline, texts) == expected, steps
        assert counted(pipeline, texts) == Counter(word for row in expected for word in row), steps
    assert [pipeline.words(text) for text in texts[:20]] == expected[:20], steps


@pytest.mark.parametrize("name", KNOWN)
def test_known_splits_are_compiled_and_give_the_same_words(name, monkeypatch):
    steps = [split(pattern) for pattern in KNOWN[name]]
    pipeline = Pipeline(None, steps)
    assert is_compiled(pipeline)
    assert len(pipeline.steps()) == 1
    texts = list(random_texts(3, 200))
    assert_same_words(steps, [*texts, "".join(texts[:60]), "1" * 1100 + "a"], monkeypatch)
    assert assert_cuts_are_safe(pipeline, ["a 12", *(text[:40] for text in texts[:15])]) > 0


@pytest.mark.parametrize("name", [name for name in SPLITS if name.startswith("Threes")])
def test_a_look_ahead_over_digits_leaves_cuts_before_spaces(name):
    pipeline = Pipeline(None, [split(pattern) for pattern in SPLITS[name]])
    assert pipeline.find_cut(b"define LIMIT 1000", 1, 17) == len("define")


@pytest.mark.parametrize("last", [[], ["Whitespace"]], ids=["alone", "in a chain"])
def test_runs_around_a_large_count(last, monkeypatch):
    runs = [c * length for c in "7٣" for length in (49, 50, 51, 99, 100, 101, 201)]
    texts = ["é " * (place // 3) + "x" * (place % 3) + r for r in runs for place in (0, 1, 98, 101)]
    assert_same_words([split(r"\p{N}{1,100}"), *last], [*texts, "", "a 1"], monkeypatch)


def random_chains(count):
    """Chains of up to three splits whose patterns both isotok and `tokenizers` accept."""
    dice, behaviors = random.Random(0), ["Isolated", "Isolated", *samples.BEHAVIORS]
    while count:
        patterns = [random_patterns.pattern(dice.random()) for _ in range(dice.randint(1, 3))]
        steps = [split(each, dice.choice(behaviors), dice.random() < 0.2) for each in patterns]
        try:
            Pipeline(None, steps), loader(None, steps)
        except Exception:  # `tokenizers` raises nothing more specific.
            continue
        count -= 1
        yield steps


def test_random_chains_of_random_patterns(monkeypatch):
    compiled = 0
    for seed, steps in enumerate(random_chains(60)):
        pipeline = Pipeline(None, steps)
        compiled += is_compiled(pipeline) and len(pipeline.steps()) == 1
        texts = random_patterns.texts(seed, 40)
        assert_same_words(steps, [*texts, "".join(texts)], monkeypatch)
        assert_cuts_are_safe(pipeline, texts[:3])
    assert compiled > 30


@pytest.mark.parametrize("pattern", [r"\s*\n|\s", r"a[^!]*!|.", r"(?:aa)+(?!a)|a", r"(?:aaa)+"])
def test_a_word_may_depend_on_text_that_is_many_blocks_away(pattern, monkeypatch):
    run = "a" if "a" in pattern else "\u3000"
    texts = ["b" + run * length + "\n!" for length in (4095, 4096, 9001, 20_000)]
    assert_same_words([split(pattern)], texts, monkeypatch)


@pytest.mark.parametrize("pattern", [THREES_FROM_THE_RIGHT, SplitOptions(3, "right").pattern])
def test_a_million_digits_are_grouped_from_the_right(pattern):
    words = counted(Pipeline(None, split(pattern)), ["1" + "234" * 333_333])
    assert words == {b"1": 1, b"234": 333_333}


def test_a_pattern_that_backtracks_without_end_needs_no_backtracking():
    words = counted(Pipeline(None, split(r"(a|aa)+$")), ["a" * 200 + "!aa"])
    assert words == {b"a" * 200 + b"!": 1, b"aa": 1}


@pytest.mark.parametrize(
    "pattern",
    [r"(?<=ab)\w", r"[ab](?=.{14}a)", "|".join(f"{chr(0x4E00 + n)}a" for n in range(70)) + "|b"],
    ids=["a long look-behind", "too many states", "too many classes"],
)
def test_a_pattern_with_no_automaton_runs_on_the_matcher(pattern, monkeypatch):
    assert not is_compiled(Pipeline(None, split(pattern)))
    steps = [split(pattern), "Digits", "Whitespace"]
    assert_same_words(steps, [*random_patterns.texts(0, 50), "ab" * 40 + "\u4e01a"], monkeypatch)


def test_the_matcher_gives_the_same_words_as_the_automaton(monkeypatch):
    monkeypatch.setattr(Automaton, "of", lambda *rules: None)
    for seed, steps in enumerate(random_chains(40)):
        assert_same_words(steps, random_patterns.texts(seed, 12), monkeypatch)
