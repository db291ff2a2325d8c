"""Baselines, intervals and costs, and several tokenizers in one pass."""

import gzip
import json
import random
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from isotok.dataset import Dataset
from isotok.evaluate import evaluate
from isotok.evaluate.figures import figure
from isotok.evaluate.moments import Count, Moments
from isotok.evaluate.page.listing import listings
from isotok.evaluate.report import Margins
from tests.helpers import corpora
from tests.helpers.peer_tokenizers import theirs_of
from tests.helpers.trained import trained
from tests.reference import evaluation as reference

RECORDS = corpora.records(90, seed=5)
BY_LANGUAGE = {"data": RECORDS, "group_by": "lang"}
LOCAL = {"executor": "local"}


def several(*presets):
    return {preset: trained(preset) for preset in presets}


def lengths(preset, texts):
    loader = theirs_of(trained(preset))
    return [len(reference.encode(loader, text)) for text in texts]


def test_changes_and_margins_equal_the_reference():
    weights = {"de": 0.25, "ru": 3}
    data = BY_LANGUAGE | {"weight": weights}
    report = evaluate(several("t5", "gpt2"), data, baseline="gpt2", run=LOCAL)
    found, base = report.tokenizers
    for group, metrics in [(None, found.total), *found.groups.items()]:
        records = [record for record in RECORDS if group in (None, record["lang"])]
        texts = [record["text"] for record in records]
        factors = [1 if group else weights.get(record["lang"], 1) for record in records]
        ours, theirs = lengths("t5", texts), lengths("gpt2", texts)
        assert metrics.change == pytest.approx(np.dot(ours, factors) / np.dot(theirs, factors) - 1)
        sizes = [len(text.encode()) for text in texts]
        wanted = reference.margin(ours, theirs, factors), reference.margin(sizes, ours, factors)
        margins = metrics.margins.change, metrics.margins.bytes_per_token
        assert margins == tuple(margin and pytest.approx(margin, rel=0.06) for margin in wanted)
    large = {name: group.change for name, group in found.groups.items() if group.documents >= 10}
    assert found.worst_group == max(large, key=large.get)
    assert (base.total.change, base.worst_group) == (0, None)
    sizes = {name: group.bytes * weights.get(name, 1) for name, group in base.groups.items()}
    assert report.shares == pytest.approx({n: s / sum(sizes.values()) for n, s in sizes.items()})


@pytest.mark.parametrize("documents", [5, 20, 200])
def test_the_interval_holds_the_truth_nineteen_times_in_twenty(documents):
    """Lengths are skewed as in real text, and compression varies from one document to the next."""
    dice, hits = np.random.default_rng(documents), []
    for _ in range(1000):
        table = np.ones((len(Count), documents), np.int64)
        table[Count.TOKENS] = 50 + dice.lognormal(6, 1, documents)
        table[Count.BYTES] = np.round(table[Count.TOKENS] * dice.normal(4, 0.5, documents))
        moments, counts = Moments.of(table), (Count.BYTES, Count.TOKENS)
        if (margin := moments.margin(*counts)) is not None:
            hits.append(abs(moments[Count.BYTES] / moments[Count.TOKENS] - 4) <= margin)
    assert 0.92 < np.mean(hits) < 0.98


def test_tokenizers_that_cut_differently_share_one_pass(tmp_path, monkeypatch):
    dice = random.Random(1)
    for number in range(4):
        text = "\n".join(record["text"] for record in dice.sample(RECORDS, 3 + 4 * number))
        (tmp_path / f"{number}.txt").write_bytes(text.encode())
    tokenizers = several("gpt2", "llama3", "llama2", "t5", "bert")
    alone = [evaluate(one, tmp_path, run=LOCAL).tokenizers[0] for one in tokenizers.values()]
    whole = evaluate(tokenizers, tmp_path, baseline="t5", run=LOCAL)
    passes, scan = [], Dataset.scan
    monkeypatch.setattr(Dataset, "scan", lambda *given: passes.append(1) or scan(*given))
    cut = evaluate(tokenizers, tmp_path, baseline="t5", run=LOCAL | {"shard_size": 700})
    assert len(passes) == 1
    for a, b, c in zip(alone, whole.tokenizers, cut.tokenizers, strict=True):
        assert replace(b.total, example_loss=None) == replace(c.total, example_loss=None)
        assert b.total.margins == c.total.margins
        assert a.entries == c.entries
        assert a.total.margins == replace(c.total.margins, change=None)


@pytest.mark.parametrize(
    ("metric", "value", "margin", "text"),
    [
        ("bytes_per_token", 4.2371, 0.0042, "4.237 ±0.004"),
        ("bytes_per_token", 4.2371, 0.12, "4.24 ±0.12"),
        ("bytes_per_token", 4.2371, 0.53, "4.2 ±0.5"),
        ("bytes_per_token", 4.2371, None, "4.2 ±?"),
        ("change", -0.02712, 0.003, "-2.7% ±0.3"),
        ("change", 0.0612, 0.04, "+6% ±4"),
        ("round_trip", 0.998, 0.03, "99.8% ±3.0"),
        ("round_trip", 1, 0, "100%"),
    ],
)
def test_digits_follow_the_interval(metric, value, margin, text):
    total = evaluate(trained("gpt2"), iter(["a"]), run=LOCAL).tokenizers[0].total
    metrics = replace(total, tokens=1200, margins=Margins(**{metric: margin}), **{metric: value})
    assert figure(metrics, metric) == text


def test_compute_is_tokens_times_parameters():
    report = evaluate(several("t5", "gpt2"), BY_LANGUAGE, baseline="gpt2", width=256, run=LOCAL)
    found, base = report.tokenizers
    layers = 12 * 2 * 256**2
    for cost, point in zip(found.costs, found.vocabulary.compression_by_size, strict=True):
        tokens = found.total.bytes / point.bytes_per_token / base.total.tokens
        assert (cost.size, cost.embedding_parameters) == (point.size, point.size * 256)
        assert cost.change == pytest.approx(tokens - 1)
        parameters = (layers + point.size * 256) / (layers + 1200 * 256)
        assert cost.compute_change == pytest.approx(tokens * parameters - 1)


def test_a_page_that_lacks_room_lists_fewer_tokens():
    found = evaluate(several("gpt2", "t5"), BY_LANGUAGE, run=LOCAL).tokenizers
    needed = sum(map(len, listings(found, 10**7)))
    for room, fits in ((needed, True), (needed // 2, False)):
        packed = listings(found, room)
        assert 0.8 * room < sum(map(len, packed)) <= room
        counts = [len(json.loads(gzip.decompress(b64decode(one)))["texts"]) for one in packed]
        assert (counts == [1200, 1200]) == fits
