"""Each normalizer against `tokenizers`."""

import base64
import struct

import pytest

from isotok.common.strings import Strings
from isotok.errors import ConfigError
from isotok.text import Pipeline
from tests.text import samples
from tests.text.loader import assert_agrees, loader, precompiled

KINDS = samples.by_type(samples.NORMALIZERS)
BY_CHARACTER = {"type": "FixedLength", "length": 1}
UNICODE_AWARE = [
    *["NFC", "NFD", "NFKC", "NFKD", "Nmt", "Lowercase", "StripAccents", "BertNormalizer"],
    {"type": "BertNormalizer", "strip_accents": False},
    "ByteLevel",
    precompiled(),
]


def assert_same_text(spec, text):
    ours, theirs = Pipeline(spec, None).normalize(text), loader(spec).normalizer.normalize_str(text)
    assert samples.first_difference(ours, theirs) is None


@pytest.mark.parametrize("kind", KINDS)
def test_text_and_offsets_agree_on_random_strings(kind):
    for seed, spec in enumerate(KINDS[kind]):
        assert_agrees(samples.texts(seed, 300 // len(KINDS[kind])), spec, BY_CHARACTER)


@pytest.mark.parametrize("spec", UNICODE_AWARE, ids=samples.name)
def test_every_code_point(spec):
    assert_same_text(spec, samples.every_character())


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_every_character_is_composed_again(form):
    assert_same_text(form, Pipeline("NFKD", None).normalize(samples.assigned_characters()))


def test_every_mark_is_put_in_its_order():
    assert_same_text("NFD", "\u0301\u0323".join(samples.assigned_characters()))


def test_precompiled_sees_the_same_graphemes():
    assert_same_text(precompiled(), "".join(f"ª{c}\u0301" for c in samples.assigned_characters()))


def test_strip_knows_the_same_spaces():
    texts = [f"{c}a{c}" for c in samples.every_character()[:0x3100]]
    ours = Pipeline("Strip", None).segments(Strings.of(texts)).texts
    strip = loader("Strip").normalizer.normalize_str
    assert [text.decode() for text in ours] == list(map(strip, texts))


def test_the_tables_are_the_loaders_and_not_pythons():
    assert Pipeline("NFKC", None).normalize("\u32ff") == "\u32ff"
    assert Pipeline("Lowercase", None).normalize("ΟΣ") == "οσ"
    assert Pipeline("Strip", None).normalize("\x1ca") == "\x1ca"


def with_charsmap(raw):
    spec = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(raw).decode()}
    return Pipeline(spec, None)


@pytest.mark.parametrize(
    "raw", [b"\0", bytes(4), struct.pack("<2I", 400, 0), struct.pack("<2I", 4, 0) + b"\xff"]
)
def test_a_broken_character_map_is_refused(raw):
    with pytest.raises(ConfigError, match="not a SentencePiece character map"):
        with_charsmap(raw)


def test_a_trie_that_points_outside_itself_replaces_nothing():
    assert with_charsmap(struct.pack("<3I", 8, 2**31 - 1, 2**32 - 1)).normalize("aé") == "aé"
