"""Each pre-tokenizer against `tokenizers`. The native scanners have tests of their own."""

import pytest

from isotok.text import Pipeline
from tests.text import samples
from tests.text.loader import assert_agrees, loader

KINDS = samples.by_type(samples.PRE_TOKENIZERS)


@pytest.mark.parametrize("kind", KINDS)
def test_words_and_offsets_agree_on_random_strings(kind):
    for seed, spec in enumerate(KINDS[kind]):
        assert_agrees(samples.texts(seed, max(20, 400 // len(KINDS[kind]))), None, spec)


@pytest.mark.parametrize(
    "spec",
    [
        "BertPreTokenizer",
        "Whitespace",
        "WhitespaceSplit",
        "Digits",
        "Punctuation",
        "UnicodeScripts",
        "Metaspace",
    ],
)
def test_every_code_point(spec):
    words = [word.decode() for word in Pipeline(None, spec).words(samples.every_character())]
    oracle = loader(None, spec, words=words)
    [encoding] = oracle.encode_batch_fast([samples.every_character()])
    assert samples.first_difference(words, list(map(oracle.id_to_token, encoding.ids))) is None


@pytest.mark.parametrize(
    ("normalizer", "before", "words"),
    [
        (None, [], ["▁a", "▁b"]),
        (None, ["WhitespaceSplit"], ["a", "b"]),
        ("Strip", [], ["a", "▁b"]),
    ],
)
def test_metaspace_first_asks_where_a_piece_stood_in_the_original(normalizer, before, words):
    steps = [*before, {"type": "Metaspace", "prepend_scheme": "first"}]
    assert [word.decode() for word in Pipeline(normalizer, steps).words(" a b")] == words
    assert_agrees([" a b", "a b"], normalizer, steps)


def test_a_split_after_the_byte_map_sees_the_mapped_characters():
    steps = [{"type": "ByteLevel", "add_prefix_space": False}, "Digits"]
    pipeline = Pipeline(None, steps)
    assert pipeline.byte_level
    assert pipeline.words(" ò") == [b" \xc3", b"\xb2"]
    assert_agrees(samples.texts(0, 50), None, steps)


def test_a_character_added_after_the_byte_map_is_no_byte():
    assert not Pipeline(None, ["ByteLevel", "Metaspace"]).byte_level
