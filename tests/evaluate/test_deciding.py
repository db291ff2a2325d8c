"""The figures that tell candidates apart, against naive versions, and the forms of a report."""

import json
from dataclasses import asdict
from functools import cache
from xml.etree import ElementTree

import pytest

from isotok.evaluate import evaluate
from tests.helpers import corpora, peer_tokenizers
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, train, trained
from tests.reference import evaluation as reference

LOCAL = {"executor": "local"}
CODE = [
    f"def f{n}(x):\n    if x > {n * 7919}:\r\n        return [x];\n\n  \nend\n" for n in range(40)
]
TEXTS = [*corpora.documents(30, seed=5), *CODE[:12], "☃→ ٣٤५ ½\u3000\u2003😀x\u0301 𝟘。\n"]


@cache
def with_code(preset, newlines=None):
    split = {"split": {"newlines": newlines}} if newlines else {}
    return train(preset, corpus=corpora.documents(60) + CODE, vocab_size=700, **split)


def total(tokenizer, data, **options):
    return evaluate(tokenizer, data, **{"run": LOCAL} | options).tokenizers[0].total


def untrimmed(tokenizer):
    """The tokenizer in `tokenizers`, with offsets that include the spaces of a token."""
    loader = peer_tokenizers.theirs_of(tokenizer)
    return loader.from_str(json.dumps(json.loads(loader.to_str()) | {"post_processor": None}))


@pytest.mark.parametrize("preset", ["multilingual", "o200k", "gpt2", "gemma"])
def test_classes_and_line_ends_equal_the_reference_however_the_text_is_cut(preset, tmp_path):
    ours, text = with_code(preset), "".join(TEXTS[24:])
    loader = untrimmed(ours)
    (tmp_path / "one.txt").write_bytes(text.encode())
    for data, texts, size in ((iter(TEXTS), TEXTS, 10**6), (tmp_path, [text], 97)):
        found = total(ours, data, run=LOCAL | {"shard_size": size, "workers": 3})
        assert asdict(found.tokens_by_class) == reference.tokens_by_class(loader, texts)
        assert found.broken_line_ends == reference.broken_line_ends(loader, texts)


def test_line_ends_are_whole_when_newlines_are_apart():
    assert total(with_code("multilingual"), iter(CODE)).broken_line_ends == 0.75
    assert total(with_code("multilingual", "apart"), iter(CODE)).broken_line_ends == 0
    assert total(with_code("multilingual"), iter(["one line"])).broken_line_ends is None


def test_the_classes_add_up_with_fractional_weights():
    data = [{"data": TEXTS, "weight": 0.37}, {"data": CODE, "weight": 1.51, "name": "code"}]
    several = {name: trained(name) for name in ("gpt2", "bert", "t5")}
    base, *others = evaluate(several, data, baseline="gpt2", run=LOCAL).tokenizers
    for one in others:
        for metrics in (one.total, *one.groups.values()):
            assert sum(asdict(metrics.tokens_by_class).values()) == metrics.tokens
            assert sum(asdict(metrics.change_by_class).values()) == pytest.approx(metrics.change)
        mine, theirs = one.groups["code"], base.groups["code"]
        more = mine.tokens_by_class.digits - theirs.tokens_by_class.digits
        assert mine.change_by_class.digits == more / theirs.tokens


def test_gini_goes_by_tokens_per_byte_or_with_parity_by_tokens():
    texts = {"en": "a a", "de": "the the the the the the", "zh": "a"}
    data = [{"data": [text], "name": name} for name, text in texts.items()]
    words = trained("words")
    assert total(words, data).gini == pytest.approx(reference.gini([2 / 3, 6 / 23, 1]))
    assert total(words, data, parity="en").gini == pytest.approx(reference.gini([2, 6, 1]))
    assert total(words, data[:1]).gini is None


def test_a_normalizer_explains_only_its_own_changes():
    long = "word " * 100
    texts = ["voila\u0300", f"a\u0300 {long}", "plain"]
    found = total(trained("qwen2"), iter(texts))
    assert (found.round_trip, found.normalized_round_trip) == (1 / 3, 1)
    lowered = total(trained("bert"), iter([f"The {long}a", f"The {long} a", "The a", "The  a"]))
    assert (lowered.round_trip, lowered.normalized_round_trip) == (0, 0.5)


@pytest.mark.parametrize(("documents", "worst"), [(9, "middle"), (10, "costly")])
def test_a_small_group_is_never_the_worst(documents, worst):
    groups = {"cheap": ["the the"] * 10, "middle": ["the a"] * 10, "costly": ["a"] * documents}
    data = [{"data": texts, "name": name} for name, texts in groups.items()]
    assert evaluate(trained("words"), data, run=LOCAL).tokenizers[0].worst_group == worst


def test_a_report_names_the_options_that_differ_and_no_private_list():
    same = {"corpus": corpora.documents(60) + CODE, "vocab_size": 700}
    several = [
        with_code("gpt2"),
        with_code("o200k"),
        train("gpt2", **same, max_token_length=5, forbidden_tokens=["Secret"]),
    ]
    report = evaluate(several, iter(CODE), run=LOCAL)
    options = [one.options for one in report.tokenizers]
    assert [one["split"] for one in options] == ["gpt2", "o200k", "gpt2"]
    assert [one["max_token_length"] for one in options] == ["none", "none", "5"]
    assert "vocab_size" not in options[0]
    assert "Secret" not in report.to_json()
    other_text = evaluate([trained("gpt2"), several[0]], iter(CODE), run=LOCAL).tokenizers[0]
    assert list(other_text.options) == ["vocab_size", "hash of the word counts"]


def test_a_report_is_a_table_in_a_notebook_and_in_arrow():
    several = {"<b>a&": trained("gpt2"), "t5": trained("t5")}
    data = [{"data": CODE, "name": "code"}, {"data": TEXTS, "name": "mixed"}]
    report = evaluate(several, data, baseline="t5", run=LOCAL)
    head, *rows = ([c.text for c in row] for row in ElementTree.fromstring(report._repr_html_()))
    shown = [dict(zip(head, row, strict=True)) for row in rows]
    assert [(row["tokenizer"], row["tokens"]) for row in shown] == [
        (one.name, f"{one.total.tokens:,}") for one in report.tokenizers
    ]
    rows = report.to_arrow().to_pylist()
    assert [(row["tokenizer"], row["group"]) for row in rows] == [
        (name, group) for name in several for group in (None, "code", "mixed")
    ]
    code = report.tokenizers[0].groups["code"]
    assert rows[1]["tokens_by_class.digits"] == code.tokens_by_class.digits
    assert rows[1]["margins.change"] == code.margins.change


def test_the_command_prints_the_figures_and_holds_them_to_limits(tmp_path):
    records = [{"text": text, "lang": str(number % 2)} for number, text in enumerate(TEXTS)]
    folders = [folder_of(preset, tmp_path) for preset in ("gpt2", "llama3")]
    command = ["eval", *folders, "--baseline", folders[0], "--group-by", "lang"]
    command += ["--data", corpora.write_jsonl(tmp_path / "docs.jsonl", records)]
    found = json.loads(call(*command, "--json").out)["tokenizers"][1]["total"]
    printed = call(*command, "--max", "gini=0", "--max", "*:broken_line_ends=1", expect=1)
    digits = f"{found['tokens_by_class']['digits']:,} ({found['change_by_class']['digits']:+.2%})"
    assert digits in printed.out
    assert f"gini is {found['gini']:.7g}, above" in printed.err
