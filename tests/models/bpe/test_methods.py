"""Extension, superwords and parity against their naive versions."""

import random
from collections import Counter
from decimal import Decimal

import pytest
import regex

from isotok.common.word_table import WordTable
from isotok.models.bpe import rules
from isotok.models.options import Extension, Groups, Parity, Superwords
from isotok.text.splits import PATTERNS, byte_level_split
from tests.models.bpe.test_plain import learn
from tests.reference import methods
from tests.reference.bpe import Bpe


def random_counts(dice, letters, words=25, longest=8):
    return {
        "".join(dice.choices(letters, k=dice.randint(1, longest))).encode(): dice.randint(1, 9)
        for _ in range(words)
    }


def gpt2_words(line):
    return [word.encode() for word in regex.findall(PATTERNS["gpt2"], line.decode())]


def tables(by_name):
    return {name: WordTable.of(counts) for name, counts in by_name.items()}


@pytest.mark.parametrize("seed", range(40))
def test_extension(seed):
    dice = random.Random(seed)
    byte_level, scripts = seed % 2 == 0, dice.choice([(), ("Devanagari",)])
    settings = {"byte_level": byte_level, "byte_fallback": not byte_level}
    base = Bpe(**settings).train(random_counts(dice, "ab▁क"), 285)
    counts, add = random_counts(dice, "abé▁किखा"), dice.choice([1, 4, 30, 300])
    allows = rules.within_scripts(scripts) if scripts else lambda text: True
    expected = methods.extend(counts, base.tokens, base.merges, add, allows, **settings)
    model = {
        "type": "BPE",
        "vocab": {token: id for id, token in enumerate(base.tokens)},
        "merges": base.merges,
    }
    (found,) = learn(
        counts,
        len(base.tokens) + add,
        given_tokens=tuple(base.tokens),
        extension=Extension(model, scripts),
        **settings,
    )
    assert found.tokens == expected.tokens
    assert found.merges == base.merges + expected.merges


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("किताब".encode(), True),
        (" क".encode(), True),
        ("▁क".encode(), True),
        ("क\u200d".encode(), True),
        ("क".encode()[:2], True),
        ("कक".encode()[2:5], True),
        ("क".encode()[1:], False),
        ("  क".encode(), False),
        ("क ".encode(), False),
        ("कa".encode(), False),
        ("क।".encode(), False),
        ("ক".encode()[:2], False),
        ("\u200d".encode(), False),
        (b" ", False),
    ],
)
def test_which_tokens_belong_to_a_script(text, is_allowed):
    assert rules.within_scripts(["Devanagari"])(text) == is_allowed


@pytest.mark.parametrize("seed", range(30))
def test_superwords(seed):
    dice = random.Random(seed)
    lines = random_counts(dice, ["a", "b", "ab", " ", " ", " é", "."], longest=25)
    after, max_words = dice.choice([1, 260, 270, 330]), dice.choice([2, 4])

    expected = methods.superwords(lines, gpt2_words, 340, after, max_words, given_tokens=("<s>",))
    method = Superwords(byte_level_split("gpt2"), after, max_words)
    (found,) = learn(lines, 340, given_tokens=("<s>",), byte_level=True, superwords=method)
    assert (found.tokens, found.merges) == (expected.tokens, expected.merges)


@pytest.mark.parametrize("seed", range(45))
def test_parity(seed):
    dice = random.Random(seed)
    letters = {"x": "ab", "y": "abé", "z": "語話a"}
    # Groups of one length are ranked by a hash, which the reference leaves out.
    groups = {
        name: random_counts(dice, letters[name]) | {b"a": 5000 * (1 + (seed + rank) % 3)}
        for rank, name in enumerate(letters)
    }
    goal = [
        {"parallel": {name: random_counts(dice, letters[name] + "q") for name in letters}},
        {"ratios": {"x": Decimal("1.05"), "z": Decimal("0.98")}},
        {},
    ][seed % 3] | {"after": dice.choice([0, 6])}
    if seed >= 30:
        goal["max_share"] = Decimal(dice.choice(["0.34", "0.4", "0.5"]))
    settings = {"byte_level": seed % 2 == 0, "min_frequency": dice.choice([0, 8])}
    size = 256 * settings["byte_level"] + dice.choice([30, 250])
    expected = methods.parity(groups, size, **goal, **settings)

    by_group = Groups(tables(groups), tables(goal.pop("parallel", {})) or None)
    whole = sum(map(Counter, groups.values()), Counter())
    (found,) = learn(whole, size, parity=Parity(**goal), groups=by_group, **settings)
    assert (found.tokens, found.merges) == (expected.tokens, expected.merges)
    assert Counter(found.turns) == expected.turns


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "used", ["extend superwords", "extend parity", "superwords parity", "extend superwords parity"]
)
def test_combinations(used, seed):
    dice = random.Random(seed)
    byte_level = "superwords" in used or seed % 4 == 0
    settings = {"byte_level": byte_level, "byte_fallback": not byte_level}
    letters = {"x": ["a", "b", "ab", " ", "."], "y": "aé  b", "z": "語話 a"}
    # The groups differ in length, as equal ones are ranked by a hash.
    groups = {
        name: random_counts(dice, letters[name], 7, 14) | {b"a": 1000 * (1 + (seed + rank) % 3)}
        for rank, name in enumerate(letters)
    }
    first, add, naive, options, by_group = 256, dice.choice([12, 40]), {}, {}, None
    if "extend" in used:
        base = Bpe(**settings).train(random_counts(dice, "ab "), 270)
        first, naive["base"] = len(base.tokens), (base.tokens, base.merges)
        model = {
            "type": "BPE",
            "vocab": {t: id for id, t in enumerate(base.tokens)},
            "merges": base.merges,
        }
        options |= {"given_tokens": tuple(base.tokens), "extension": Extension(model)}
    if "superwords" in used:
        after, max_words = first + dice.choice([0, 3, 10]), dice.choice([2, 4])
        naive["superwords"] = gpt2_words, after, max_words
        options["superwords"] = Superwords(byte_level_split("gpt2"), after, max_words)
    if "parity" in used:
        parallel = {name: random_counts(dice, [*letters[name], "ü"], 5) for name in letters}
        parallel, ratios = (parallel, {}) if seed % 2 else (None, {"y": Decimal("1.05")})
        after = dice.choice([0, 2, 6, 11])
        naive["parity"], options["parity"] = (parallel, ratios, after), Parity(ratios, after)
        by_group = Groups(tables(groups), parallel and tables(parallel))

    expected = methods.combined(groups, first + add, **naive, **settings)
    whole = sum(map(Counter, groups.values()), Counter())
    (found,) = learn(whole, first + add, groups=by_group, **options, **settings)
    assert found.tokens == expected.tokens
    assert found.merges == naive.get("base", ((), []))[1] + expected.merges


@pytest.mark.parametrize("seed", range(30))
def test_required_tokens(seed):
    dice = random.Random(seed)
    counts, required = random_counts(dice, "abé語"), sorted(random_counts(dice, "abé", 6, 5))
    settings = {"byte_level": seed % 3 > 0, "min_frequency": dice.choice([0, 9])}
    if seed % 3 == 2:
        settings |= dice.choice([{"prefix": "##"}, {"suffix": "</w>"}])
    size = (0, 256, 512)[seed % 3] + 60
    expected = methods.with_required(counts, required, size, **settings)
    (found,) = learn(counts, size, required=tuple(required), **settings)
    assert (found.tokens, found.merges) == (expected.tokens, expected.merges)
    assert all(len(methods.encoded(expected, word, found.merges)) == 1 for word in required)
