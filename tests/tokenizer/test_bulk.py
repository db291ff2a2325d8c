"""The pipeline as one native call, and cuts in documents that have no words."""

import pytest

from isotok.common.strings import Strings
from isotok.config.presets import PRESET_NAMES
from isotok.tokenizer.bulk import BulkEncoder
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import trained

METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
STRIP = {"type": "Strip", "strip_left": True, "strip_right": True}
PREPEND = {"type": "Prepend", "prepend": "▁"}
DIGITS = {"type": "Digits", "individual_digits": True}
EDGES = {
    "first only": {"normalizer": None, "pre_tokenizer": METASPACE},
    "strip, then prepend": {"normalizer": {"type": "Sequence", "normalizers": [STRIP, PREPEND]}},
    "split, then prefix": {
        "normalizer": STRIP,
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [DIGITS, METASPACE | {"prepend_scheme": "always"}],
        },
    },
}


def tokenizer_named(name):
    if name in EDGES:
        return peers.ours_of(trained("llama2").document | EDGES[name])
    return trained(name)


@pytest.mark.parametrize("name", [*PRESET_NAMES, *EDGES])
@pytest.mark.parametrize("parse_special", [True, False])
def test_one_native_call_equals_the_steps_run_in_turn(name, parse_special):
    whole, stepwise = (BulkEncoder(tokenizer_named(name).parsed, parse_special) for _ in range(2))
    assert whole.native
    stepwise.native = None
    for start, continues in [("a b", False), ("a b", True), (" a", True), ("", True), (" ", True)]:
        texts = Strings.of(["skipped", start, *peers.AWKWARD, *peers.random_texts(40)])
        texts = texts.slice(1, len(texts))
        found, expected = (encoder.encode(texts, continues, 1) for encoder in (whole, stepwise))
        assert [array.tolist() for array in found] == [array.tolist() for array in expected]


def test_a_pipeline_that_cannot_be_one_call():
    pattern = {"Regex": "(?<=[a-z]{2})[aeiou]+"}  # No automaton looks that far back.
    split = {"type": "Split", "pattern": pattern, "behavior": "MergedWithNext"}
    ours = peers.ours_of(trained("llama2").document | {"pre_tokenizer": split | {"invert": False}})
    assert not BulkEncoder(ours.parsed, True).native
    peers.assert_same_offsets(ours, peers.theirs_of(ours), peers.AWKWARD)


@pytest.mark.parametrize("name", ["llama2", "gemma", "first only", "strip, then prepend"])
def test_cuts_with_no_pre_tokenizer_change_no_id(name):
    ours = tokenizer_named(name)
    theirs, text = peers.theirs_of(ours), "".join(peers.texts()[:18] + peers.random_texts(30))
    raw, cuts = text.encode(), [0]
    assert ours.pipeline.find_cut(raw, 1, len(raw)) is None
    while cut := ours.find_cut(raw, cuts[-1] + 1, len(raw)):
        cuts.append(cut)
    assert len(cuts) > 100
    ids = []
    for start, stop in zip(cuts, [*cuts[1:], None], strict=True):
        ids += ours.encode_column(Strings.of([raw[start:stop]]), continues=start > 0).ids.tolist()
    assert ids == theirs.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("change", [{"ignore_merges": True}, {"end_of_word_suffix": "</w>"}])
def test_no_cut_where_the_ends_of_a_word_matter(change):
    document = trained("llama2").document
    ours = peers.ours_of(document | {"model": document["model"] | change})
    assert ours.find_cut(b"to be or not to be", 1, 18) is None
