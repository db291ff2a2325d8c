"""Whole pipelines: every way through one gives the same words."""

import json
import pickle
import pkgutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from isotok.common.strings import Strings
from isotok.errors import ConfigError
from isotok.text import AddedToken, Pipeline, normalizers, pre_tokenizers
from isotok.text.splits import PATTERNS, byte_level_split
from tests.helpers import corpora
from tests.helpers.trained import PUBLISHED
from tests.text import samples
from tests.text.loader import assert_agrees, assert_paths_agree, counted, in_bulk

SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}


@pytest.mark.parametrize("batch", range(6))
def test_random_pipelines(batch):
    for seed in range(batch * 25, batch * 25 + 25):
        parts, texts = samples.pipeline_parts(seed), samples.texts(seed, 15, samples.TOKENS)
        assert_agrees(texts, *parts, parse_special=seed % 3 > 0)
        assert_paths_agree(Pipeline(*parts, for_counting=seed % 2 > 0), texts)


@pytest.mark.parametrize("name", samples.WELL_KNOWN)
def test_well_known_pipelines(name):
    parts = samples.WELL_KNOWN[name]
    texts = corpora.documents(15) + samples.texts(0, 60, [token.content for token in parts[2]])
    assert_agrees(texts, *parts)
    pipeline = Pipeline(*parts, for_counting=True)
    assert_paths_agree(pipeline, texts)
    assert pipeline.segments(Strings.of(texts)).scanner


@pytest.mark.hub
@pytest.mark.parametrize("name", [*PUBLISHED, "google/flan-t5-small"])
def test_published_pipelines(name):
    from huggingface_hub import hf_hub_download

    with open(hf_hub_download(name, "tokenizer.json"), encoding="utf-8") as file:
        document = json.load(file)
    added = [
        AddedToken(**{key: value for key, value in token.items() if key != "id"})
        for token in document["added_tokens"]
    ]
    parts = document["normalizer"], document["pre_tokenizer"], added
    texts = corpora.documents(50) + samples.texts(0, 500, [token.content for token in added])
    assert_agrees([*texts, samples.assigned_characters()], *parts)
    assert_paths_agree(Pipeline(*parts), texts)


@pytest.mark.parametrize("name", ["llama2", "t5", "gpt2"])
def test_repeats_hold_across_batches_and_drains(name):
    pipeline = Pipeline(*samples.WELL_KNOWN[name], for_counting=True)
    texts = [f"{text}</s><|endoftext|>a" for text in corpora.documents(7)]
    expected = Counter()
    for repeat, text in enumerate(texts):
        expected.update(pipeline.words(text) * repeat * 300)
    counter = pipeline.counter()
    for _ in range(2):
        counter.add(Strings.of(texts * 300), np.tile(np.arange(7, dtype=np.uint64), 300))
        assert counter.nbytes > 0
        tables = counter.drain(3)
        assert {w: n for table in tables for w, n in table.to_dict().items()} == expected
        assert sum(map(len, tables)) == len(expected)


def test_a_slice_of_a_column_and_empty_documents():
    pipeline = Pipeline(*samples.WELL_KNOWN["llama2"])
    segments = pipeline.segments(Strings.of(["no", "", "a<s>", "", "b", "no"]).slice(1, 5))
    assert [text.decode() for text in segments.texts] == ["▁a", "<s>", "▁b"]
    assert segments.first.tolist() == [0, 0, 2, 2, 3]
    assert in_bulk(pipeline, ["", "a"], continues=True) == [[], ["▁a".encode()]]
    assert counted(pipeline, []) == counted(pipeline, [""]) == {}


@pytest.mark.parametrize("split", [None, {"type": "Split", "pattern": {"String": " "}}])
def test_a_pipeline_that_never_splits_is_split_for_counting(split):
    words = Pipeline(SPACES, split, for_counting=True).words("a b12")
    assert [word.decode() for word in words] == ["a", "▁b", "1", "2"]
    assert Pipeline(SPACES, split).words("a b12") == ["a▁b12".encode()]


@pytest.mark.parametrize("mark", ["▁", "_", "▁▁", ""])
def test_counting_replaces_spaces_as_if_before_the_split(mark):
    pipeline = Pipeline({**SPACES, "content": mark}, None, for_counting=True)
    assert_paths_agree(pipeline, ["a b▁b  ▁ я▁ 1 \u0301 ," * 9, *corpora.documents(5)])


def test_threads_and_pickles_agree():
    pipeline, texts = Pipeline(*samples.WELL_KNOWN["flan-t5"]), corpora.documents(50)
    copy = pickle.loads(pickle.dumps(pipeline))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: counted(copy, texts), range(8)))
    assert results == [counted(pipeline, texts)] * 8
    assert copy.fingerprint == pipeline.fingerprint


def test_the_fingerprint_ignores_spelling():
    a, b = AddedToken("a"), AddedToken("b")
    built_in = {"type": "ByteLevel", "add_prefix_space": False}
    one = Pipeline([["NFC"]], built_in, [a, b], for_counting=True)
    assert one.fingerprint == Pipeline("NFC", byte_level_split("gpt2"), [b, a]).fingerprint
    raw_newlines = byte_level_split(PATTERNS["qwen2"].replace(r"\r\n", "\r\n"))
    escaped = byte_level_split("qwen2")
    assert Pipeline(None, raw_newlines).fingerprint == Pipeline(None, escaped).fingerprint


def test_the_fingerprint_tells_meanings_apart_and_never_changes():
    pipelines = [
        Pipeline(None, None),
        Pipeline(None, None, for_counting=True),
        Pipeline("NFC", None),
        Pipeline(None, "ByteLevel"),
        Pipeline(None, byte_level_split("gpt2")),
        Pipeline(None, None, [AddedToken("a")]),
        Pipeline(None, None, [AddedToken("a", lstrip=True)]),
    ]
    assert len({pipeline.fingerprint for pipeline in pipelines}) == len(pipelines)
    assert (
        Pipeline("NFC", "ByteLevel", [AddedToken("<s>")]).fingerprint
        == "4551fae24f477b51dc629eb16367868c"
    )


@pytest.mark.parametrize(
    ("normalizer", "message"),
    [
        ("nfkc", "Did you mean 'NFKC'"),
        ({"type": "Strip", "left": True}, "Unknown key 'left'"),
        ({"type": "Prepend"}, "needs `prepend`"),
        ({"type": "Replace", "pattern": " ", "content": ""}, "String: ...} or {Regex"),
        ({"type": "Strip", "strip_left": "yes"}, "must be true or false"),
        (json.loads("[" * 20 + "]" * 20), "nests more than 16"),
        ({"type": "Prepend", "prepend": "\ud800"}, "must be text"),
        ({"type": "Precompiled", "precompiled_charsmap": "Q!=="}, "must be base64"),
        (7, "a map with a `type`"),
    ],
)
def test_a_bad_spec_is_refused(normalizer, message):
    with pytest.raises(ConfigError, match=message):
        Pipeline(normalizer, None)


@pytest.mark.parametrize("package", [normalizers, pre_tokenizers])
def test_every_registered_builder_exists(package):
    for path in package.BUILDERS.values():
        assert callable(pkgutil.resolve_name(f"{package.__name__}.{path}"))


@pytest.mark.parametrize("name", samples.WELL_KNOWN)
def test_long_runs_take_linear_time(name):
    """At these lengths, quadratic work would never finish."""
    normalizer, split, added = samples.WELL_KNOWN[name]
    added = [*added, AddedToken("<mask>", lstrip=True, rstrip=True)]
    pipeline = Pipeline(normalizer, split, added, for_counting=True)
    word, blank = "acgt" * 2_500_000, " " * 1_000_000
    assert max(map(len, counted(pipeline, [word]))) >= len(word)
    texts = [blank + "x", f"{blank}<mask>{blank}", "\n " * 500_000, "a" + "\u0301\u0323" * 100_000]
    assert any(word.endswith(b"x") for word in counted(pipeline, texts))
