"""Cutting a document where the pipeline allows changes no word and no added token."""

import pytest

from isotok.text import AddedToken, Pipeline
from tests.helpers import corpora
from tests.text import samples
from tests.text.loader import assert_cuts_are_safe, cuts

WITHOUT_SPACES = {
    "Chinese": "今天天气很好，我们去公园。\n",
    "Japanese": "きょうは、カメラを買いました。\n",
    "minified code": "f(a,1);x[i]=y.z\n",
    "lines of DNA": "ACGTTGCA\n",
}


@pytest.mark.parametrize("name", samples.WELL_KNOWN)
def test_well_known_pipelines(name):
    parts = samples.WELL_KNOWN[name]
    texts = samples.texts(1, 50, [token.content for token in parts[2][:3]])
    assert assert_cuts_are_safe(Pipeline(*parts, for_counting=True), texts) > 0


@pytest.mark.parametrize("batch", range(4))
def test_random_pipelines(batch):
    tried = 0
    for seed in range(batch * 25, batch * 25 + 25):
        pipeline = Pipeline(*samples.pipeline_parts(seed), for_counting=seed % 2 > 0)
        tried += assert_cuts_are_safe(pipeline, samples.texts(seed, 6, samples.TOKENS))
    assert tried > 100


@pytest.mark.parametrize("kind", WITHOUT_SPACES)
@pytest.mark.parametrize("name", samples.WELL_KNOWN)
def test_text_without_spaces_can_be_cut(name, kind):
    pipeline = Pipeline(*samples.WELL_KNOWN[name], for_counting=True)
    assert assert_cuts_are_safe(pipeline, [WITHOUT_SPACES[kind] * 2]) > 0


@pytest.mark.parametrize(
    "name", ["multilingual", "o200k", "deepseek-v3", "llama2", "bert", "words"]
)
def test_one_endless_line_of_chinese_can_be_cut(name):
    pipeline = Pipeline(*samples.WELL_KNOWN[name], for_counting=True)
    assert assert_cuts_are_safe(pipeline, ["今天天气很好，我们去公园。" * 2]) >= 4


def test_no_cut_falls_in_a_token_or_in_the_spaces_that_it_strips():
    pipeline = Pipeline(None, "WhitespaceSplit", [AddedToken("<a b>", rstrip=True)])
    assert cuts(pipeline, b"x <a b>  y z") == [1, 10]


def test_a_cut_depends_only_on_its_context():
    pipeline, raw = Pipeline(*samples.WELL_KNOWN["qwen2"]), "".join(corpora.documents(2)).encode()
    margin, expected = pipeline.cut_context, set(cuts(pipeline, raw))
    for at in range(margin, min(len(raw) - margin, 400)):
        window = memoryview(raw)[at - margin : at + margin]
        assert pipeline.find_cut(window, margin, margin + 1) == (margin if at in expected else None)


@pytest.mark.parametrize("length", [1, 84, 85, 86, 427, 700_000])
def test_the_first_cut_is_found_however_far_it_is(length):
    pipeline, raw = Pipeline(*samples.WELL_KNOWN["gpt2"]), ("文" * length + " a b").encode()
    assert pipeline.find_cut(raw, 0, len(raw)) == 3 * length
    assert pipeline.find_cut(raw, 0, 3 * length) is None


def test_bad_bytes_and_the_ends_of_the_buffer_are_not_cut_at():
    assert cuts(Pipeline(None, "WhitespaceSplit"), b" \xff \xe4\xb8 a ") == [6, 7]


def test_a_pipeline_with_no_split_has_no_cut():
    assert cuts(Pipeline(*samples.WELL_KNOWN["llama2"]), b"a b\nc 1") == []
