"""The figures, against their definitions and however the work is cut up."""

import json
from dataclasses import asdict
from functools import cache

import pytest

import isotok
from isotok.evaluate import evaluate
from tests.helpers import corpora, peer_tokenizers
from tests.helpers.trained import trained
from tests.reference import evaluation as reference

RECORDS = corpora.records(60, seed=5)
RECORDS += [{"text": text, "lang": "odd"} for text in peer_tokenizers.AWKWARD if text]
TEXTS = [record["text"] for record in RECORDS]
LOCAL = {"executor": "local"}
PRESETS = ["multilingual", "qwen2", "llama2", "gemma", "bert", "t5", "words"]


@cache
def both(name):
    if name in peer_tokenizers.NAMES:
        return peer_tokenizers.pair(name)
    ours = trained(name)
    return ours, peer_tokenizers.theirs_of(ours)


def only(tokenizer, data, **options):
    (found,) = evaluate(tokenizer, data, **{"run": LOCAL, "quote": True} | options).tokenizers
    return found


def figures(metrics):
    others = ("parity", "example_loss", "change", "margins", "gini", "broken_line_ends")
    others += ("tokens_by_class", "change_by_class")
    return {name: value for name, value in asdict(metrics).items() if name not in others}


@pytest.fixture
def by_language(tmp_path):
    return {"path": corpora.write_jsonl(tmp_path / "docs.jsonl", RECORDS), "group_by": "lang"}


@pytest.mark.parametrize("name", [*PRESETS, "roberta", "suffix", "prefix", "unigram fallback"])
def test_equals_the_reference(name, by_language):
    ours, loader = both(name)
    found = only(ours, by_language)
    assert figures(found.total) == reference.text_metrics(loader, TEXTS)
    assert list(found.groups) == sorted({record["lang"] for record in RECORDS})
    for language, metrics in found.groups.items():
        texts = [record["text"] for record in RECORDS if record["lang"] == language]
        assert figures(metrics) == reference.text_metrics(loader, texts)
        assert (metrics.example_loss is None) == (metrics.round_trip == 1)
    assert {e.id: e.uses for e in found.entries if e.uses} == reference.uses(loader, TEXTS)
    wanted = reference.renyi_efficiency(loader, TEXTS)
    assert found.vocabulary.renyi_efficiency == pytest.approx(wanted)


@pytest.mark.parametrize("name", PRESETS)
def test_a_document_that_is_cut_counts_as_one(name, tmp_path):
    """Qwen's NFC loses the last in two places, with whole parts before, between and after."""
    plain = " ".join(" ".join(corpora.documents(25, 1, ("en",))).split()).replace("½", "")
    plain = plain.encode("ascii", "ignore").decode()
    texts = [plain, "\n".join(TEXTS[:40]), "short", f"{plain} a\u0300 {plain} e\u0301 {plain}"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_bytes(text.encode())
    ours, loader = both(name)
    for shard_size in (1500, 10**6):
        found = only(ours, tmp_path, run=LOCAL | {"shard_size": shard_size, "workers": 3})
        assert figures(found.total) == reference.text_metrics(loader, texts)


def test_nothing_depends_on_order_or_sharding(tmp_path, by_language):
    backwards = corpora.write_jsonl(tmp_path / "backwards.jsonl", RECORDS[::-1])
    several = {name: trained(name) for name in ("gpt2", "t5")}
    wanted = evaluate(several, by_language, run=LOCAL | {"workers": 1})
    run = LOCAL | {"workers": 4, "shard_size": 900}
    found = evaluate(several, by_language | {"path": backwards}, run=run)
    assert (found, found.to_json()) == (wanted, wanted.to_json())


@pytest.mark.cluster
def test_ray_gives_the_same(shared_ray, by_language):
    several = {name: trained(name) for name in ("gpt2", "bert")}
    on_ray = evaluate(several, by_language, run={"executor": "ray", "shard_size": 3000})
    wanted = evaluate(several, by_language, run=LOCAL)
    assert (on_ray, on_ray.to_json()) == (wanted, wanted.to_json())


def test_each_tokenizer_sees_all_of_a_stream():
    report = evaluate([trained("gpt2"), trained("t5")], iter(TEXTS), run=LOCAL)
    assert [one.total.documents for one in report.tokenizers] == [len(TEXTS)] * 2


def test_a_row_of_counts_is_that_many_documents(tmp_path):
    rows = {"the é中 ☃": 3, "Two Words": 1, "x": 4}
    path = tmp_path / "counts.tsv"
    path.write_text("".join(f"{text}\t{count}\n" for text, count in rows.items()), "utf-8")
    for name in ("llama2", "bert"):
        ours, loader = both(name)
        texts = [text for text, count in rows.items() for _ in range(count)]
        found = only(ours, {"path": path, "format": "counts"})
        assert figures(found.total) == reference.text_metrics(loader, texts)
        assert {e.id: e.uses for e in found.entries if e.uses} == reference.uses(loader, texts)


def test_too_many_tokens_are_refused(tmp_path):
    (tmp_path / "counts.tsv").write_text(f"a b c\t{2**62}\n")
    with pytest.raises(isotok.InputError, match="Scale its counts down"):
        only(trained("gpt2"), {"path": tmp_path / "counts.tsv", "format": "counts"})


def test_parity_is_the_cost_against_the_named_group():
    texts = {"en": "a a", "de": "a a a a a a", "zh": "a"}
    data = [{"data": [text], "name": name} for name, text in texts.items()]
    found = only(trained("words"), data, parity="en")
    assert {name: group.parity for name, group in found.groups.items()} == {
        "de": 3,
        "en": 1,
        "zh": 0.5,
    }
    assert found.total.parity == 6
    with pytest.warns(isotok.IsotokWarning, match="fr has 2 documents and en has 1"):
        only(trained("words"), [*data, {"data": ["a", "b"], "name": "fr"}], parity="en")


def test_a_loss_is_shown_where_it_starts():
    found = only(trained("qwen2"), iter(["word " * 300 + "voila\u0300 end"]))
    assert asdict(found.total.example_loss) == {
        "text": "rd word voila\u0300 end",
        "decoded": "rd word voil\u00e0 end",
    }


def test_text_with_no_token_has_no_ratios():
    report = evaluate(trained("bert"), iter(["  \n"]), run=LOCAL)
    total = json.loads(report.to_json())["tokenizers"][0]["total"]
    assert (total["tokens"], total["bytes_per_token"], total["round_trip"]) == (0, None, 0)
