import decimal
import json
import random
from fractions import Fraction

import pytest

import isotok
from isotok import IsotokWarning
from isotok.errors import ConfigError, InputError
from tests.dataset.mixing import as_config, count, random_documents
from tests.helpers import corpora
from tests.reference import mixture as reference

BALANCES = [
    {"temperature": 0.5},
    {"temperature": 3.3},
    {"max_repeats": 1.5},
    {"max_repeats": 4, "budget": 900},
    {"max_repeats": 2, "budget": 10**6},
]


def sized(**sizes):
    """A source with one word of so many bytes in each group."""
    return {"documents": [(group, group[0] * size) for group, size in sizes.items()]}


def column(name, sources, **keys):
    return [row[name] for row in count(as_config(sources), **keys).record["groups"]]


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_random_mixtures_equal_the_reference(tmp_path, seed):
    dice = random.Random(seed)
    sources = []
    for number in range(dice.randint(1, 3)):
        groups = dice.choice([("",), ("en", "de", "s0", "hi"), ("de", "", "ja")])
        source = {"name": f"s{number}", "documents": random_documents(dice, 80, groups)}
        source |= dice.choice([{}, {"balance": dice.choice(BALANCES)}])
        present = {group for group, _ in source["documents"]}
        weights = {"de": 0.37, "hi": 0, "ja": 11}
        by_group = {"weight": {group: weights[group] for group in weights if group in present}}
        shares = [{"share": 0.15}, {"share": 0.4, **by_group}] if number else []
        source |= dice.choice([{}, {"weight": 3}, {"weight": 0.001}, by_group, *shares])
        sources.append(source)
    keys = {"balance": dice.choice([None, *BALANCES]), "min_word_count": 1}
    if all(source.get("weight") != 0.001 for source in sources):
        keys["min_word_count"] = dice.choice([1, 2, 5])
    run = {"workers": dice.choice([1, 3]), "shard_size": dice.choice([300, "auto"])}
    counted = count(as_config(sources, dice.choice([None, tmp_path])), run=run, **keys)
    assert counted.words == reference.word_counts(sources, **keys)
    shown = [Fraction(row["weight"]) for row in counted.record["groups"]]
    assert shown == [w for _, w in sorted(reference.weights(sources, keys["balance"]).items())]


def test_a_weight_of_three_is_the_source_listed_three_times(tmp_path):
    a, b = (corpora.write_jsonl(tmp_path / f"{n}.jsonl", corpora.records(60, n)) for n in (1, 2))

    def files(*corpus):
        out = tmp_path / "out"
        isotok.train(corpus=corpus, vocab_size=400, min_word_count=3, output=out)
        return [(out / name).read_bytes() for name in ("tokenizer.json", "manifest.json")]

    assert files({"path": a, "weight": 3}, b) == files(a, a, b, a) != files(a, b)
    assert files({"path": a, "weight": 0}, b) == files(b)
    groups = json.loads((tmp_path / "out/run.json").read_text())["groups"]
    size = len("".join(corpora.documents(60, 2)).encode())
    assert groups[0].pop("content_hash")
    assert groups == [
        {"source": str(b), "group": "", "documents": 60, "bytes": size, "weight": 1, "share": 1}
    ]


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "wordlevel"])
def test_thresholds_are_in_occurrences_at_weight_one(model):
    def vocabulary(documents, weight):
        keys = {"model": model, "min_frequency": 3, "min_word_count": 2, "vocab_size": 5000}
        keys |= {"on_shortfall": "warn", "preset": "bert" if model == "wordpiece" else None}
        with pytest.warns(IsotokWarning):
            return isotok.train(corpus={"data": documents, "weight": weight}, **keys).vocab

    documents = corpora.documents(40)
    assert vocabulary(documents * 4, 0.25) == vocabulary(documents, 1)


def test_a_temperature_takes_roots_and_keeps_the_total():
    sources = [sized(a=100, b=400, c=2500)]
    assert column("share", sources, balance={"temperature": 2}) == [1 / 8, 2 / 8, 5 / 8]
    assert column("weight", sources, balance={"temperature": 2}) == [3.75, 1.875, 0.75]
    assert count(as_config(sources), balance={"temperature": 1}).unit == 1


def test_unimax_caps_the_small_and_levels_the_rest():
    sources = [sized(a=10, b=400, c=800) | {"balance": {"max_repeats": 4, "budget": 1240}}]
    assert column("weight", sources) == [4, 1.5, 0.75]


def test_shares():
    a, b, c = sized(a=100), sized(b=300), sized(c=100)
    assert column("weight", [a | {"share": 0.6}, b, c]) == [6, 1, 1]
    assert column("weight", [a | {"share": 0.25}, b | {"share": 0.75}]) == [1, 1]
    tenths = [a | {"share": 0.1}, b | {"share": 0.2}, c | {"share": 0.7}]
    assert column("share", tenths) == pytest.approx([0.1, 0.2, 0.7], abs=1e-5)


def test_the_weights_ignore_the_callers_decimal_context():
    sources, balance = [sized(a=123, b=4567, c=89012)], {"temperature": 3.33}
    with decimal.localcontext(prec=3, rounding=decimal.ROUND_UP):
        weights = column("weight", sources, balance=balance)
    assert weights == list(reference.weights([sources[0] | {"name": "s"}], balance).values())


def test_a_tiny_weight_still_counts_and_its_rounding_is_told():
    with pytest.warns(IsotokWarning, match="rounded from 1e-09 to 1.53e-05"):
        counted = count(as_config([sized(a=1) | {"weight": 1e-9}, sized(b=1)]))
    assert counted.words == {"a": Fraction(1, 2**16), "b": 1}


@pytest.mark.parametrize(
    ("first", "second", "error", "message"),
    [
        ({"share": 0.33}, {"share": 0.66}, ConfigError, "add up to 0.99, not 1"),
        ({"share": 1}, {"name": "b"}, ConfigError, "leaves nothing for b"),
        ({"weight": 0}, {"weight": 0}, ConfigError, "Every part of the corpus has `weight: 0`"),
        ({"share": 0.5, "weight": 2}, {}, ConfigError, "Keep one"),
        ({"share": 0.5, "weight": {"a": 0}}, {}, InputError, "no text to fill its `share`"),
        ({"share": 0.5}, {"weight": 0}, InputError, "other sources, which hold no text"),
        ({}, {"documents": []}, InputError, "data 2 gives no text"),
        ({}, sized(b=9) | {"max_bytes": 8}, InputError, "no text: `max_bytes` keeps whole"),
        ({}, {"sample": 1e-9}, InputError, "no text: `sample` keeps whole"),
        ({"weight": {"A": 0}}, {}, ConfigError, "names 'A', but .* no such group.* these: 'a'"),
        (sized(a=1, A=1) | {"weight": {"a": 0}}, {}, ConfigError, "also has the group 'A'"),
        ({"share": "0." + "9" * 25}, {}, ConfigError, "64-bit counts cannot hold"),
    ],
)
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_a_mixture_that_cannot_be(first, second, error, message):
    with pytest.raises(error, match=message):
        count(as_config([sized(a=1) | first, sized(b=1) | second]))


def test_a_weighted_count_that_overflows_is_an_error(tmp_path):
    (tmp_path / "a.tsv").write_text(f"ab\t{2**63}\n")
    with pytest.raises(InputError, match="too large"):
        count({"path": tmp_path / "a.tsv", "format": "counts", "weight": 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"balance": {"temperature": 2}}, "has one group"),
        (sized(en=1, EN=1), "'EN' and 'en', which count as two"),
    ],
)
def test_an_option_with_no_effect_gets_a_warning(options, message):
    with pytest.warns(IsotokWarning, match=message):
        count(as_config([sized(en=1) | options, sized(de=1)]))


def test_groups_with_names_alike_are_balanced_only_if_each_is_named():
    source, keys = sized(en=1, EN=4), {"balance": {"temperature": 2}}
    with pytest.raises(InputError, match="name each in the source's `weight`"):
        count(as_config([source]), **keys)
    assert column("group", [source | {"weight": {"en": 1, "EN": 1}}], **keys) == ["EN", "en"]
