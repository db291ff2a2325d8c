"""`parity.groups`: some groups take turns, and the others sit out."""

import json

import pytest

import isotok
from isotok import ConfigError
from tests.helpers import corpora

PROSE = [{"data": corpora.documents(20, languages=(n,)), "name": n} for n in ("en", "hi")]
CODE = {"data": ["wxyz_qqq(jjj) vvv\n" * 500], "name": "code"}
TEXT = [{"data": corpora.documents(3, 4, languages=(n,)), "name": n} for n in ("en", "hi")]


def train(corpus=(*PROSE, CODE), size=500, **parity):
    return isotok.train(corpus=list(corpus), vocab_size=size, parity=parity)


@pytest.mark.parametrize(
    ("parity", "without_code"),
    [
        ({"text": TEXT}, {"text": TEXT}),
        ({"groups": ["hi", "en"], "ratios": {"hi": 2}}, {"ratios": {"hi": 2}}),
        ({"groups": ["hi", "en"], "text": [*TEXT, CODE]}, {"text": TEXT}),
    ],
)
def test_a_group_that_sits_out_chooses_no_merge(parity, without_code):
    assert train(**parity).vocab == train(PROSE, **without_code).vocab


def test_it_has_its_part_in_the_ordinary_merges(tmp_path):
    parity = {"text": TEXT, "after": 50}
    trained = isotok.train(corpus=[*PROSE, CODE], vocab_size=500, parity=parity, output=tmp_path)
    assert "wxyz" in trained.vocab
    assert '"code"' not in json.dumps(
        json.loads((tmp_path / "run.json").read_bytes())["parity_merges"]
    )


def test_it_fills_the_size_when_the_others_run_out_of_pairs():
    corpus = [{"data": ["ab"], "name": "a"}, {"data": ["cd"], "name": "b"}, CODE]
    *by_turns, last = list(train(corpus, 261, groups=["a", "b"]).vocab)[256:259]
    assert (sorted(by_turns), last) == (["ab", "cd"], "jj")


@pytest.mark.parametrize(
    ("parity", "message"),
    [
        ({"groups": ["en", "hin"]}, "Did you mean 'hi'"),
        ({"groups": ["en"]}, "two groups or more"),
        ({"groups": ["en", "code"], "text": TEXT}, "'code' has no parallel text"),
        ({"groups": ["en", "hi"], "ratios": {"code": 2}}, "'code' takes no turns"),
        ({"groups": ["en", "hi"], "max_share": 0.4}, "2 groups cannot each take"),
    ],
)
def test_wrong_groups_are_refused(parity, message):
    with pytest.raises(ConfigError, match=message):
        train(**parity)
