"""A pipeline that cannot give its text back is warned of, and the remedies do give it back."""

import random
import warnings
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import isotok
from isotok.config import load, resolve
from isotok.config.presets import PRESET_NAMES
from isotok.config.round_trip import round_trip_warnings

CONFIGS = Path(__file__).parents[2] / "configs"
DICE = random.Random(0)
DNA = ["".join(DICE.choices("ACGT", k=300)) for _ in range(50)]
ATOMS = ["C", "c1ccccc1", "(=O)", "N", "Cl", "[C@@H]", "[O-]", "."]
SMILES = ["".join(DICE.choices(ATOMS, k=20)) for _ in range(50)]
WORDS = ["one two, three", "two three one"] * 5
TEXT = "one tow, there"
TO_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
ONLY_LETTERS = {"type": "Split", "pattern": {"Regex": r"\w+|\s"}, "invert": True}


def trained(output, corpus, config=None, **keys):
    """The tokenizer as `tokenizers` loads it, and the warnings that training gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        keys = {"vocab_size": 300, "on_shortfall": "pad", "run": {"executor": "local"}} | keys
        isotok.train(config, corpus=iter(corpus), output=output, **keys)
    said = " ".join(str(w.message) for w in caught if "decod" in str(w.message).lower())
    return Tokenizer.from_file(str(output / "tokenizer.json")), said


@pytest.mark.parametrize(
    ("keys", "warning", "remedy"),
    [
        ({"pre_tokenizer": "WhitespaceSplit"}, "drops white", {"pre_tokenizer": "Metaspace"}),
        (
            {"pre_tokenizer": ["WhitespaceSplit", TO_BYTES]},
            "drops white",
            {"pre_tokenizer": TO_BYTES},
        ),
        (
            {"pre_tokenizer": ONLY_LETTERS | {"behavior": "Removed"}},
            "drops characters",
            {"pre_tokenizer": ONLY_LETTERS | {"behavior": "Isolated"}},
        ),
        ({"preset": "gpt2", "decoder": None}, "Remove `decoder`", {"preset": "gpt2"}),
        ({"preset": "gemma", "decoder": "Fuse"}, "Remove `decoder`", {"preset": "gemma"}),
        (
            {"pre_tokenizer": "Metaspace", "special_tokens": ["<s>"], "limit_alphabet": 4},
            "no unknown token",
            {"pre_tokenizer": "Metaspace", "limit_alphabet": 4, "byte_fallback": True},
        ),
    ],
)
def test_a_loss_is_warned_of_and_its_remedy_works(tmp_path, keys, warning, remedy):
    lossy, said = trained(tmp_path / "lossy", WORDS, **keys)
    assert warning in said
    assert lossy.decode(lossy.encode(TEXT).ids) != TEXT
    mended, said = trained(tmp_path / "mended", WORDS, **remedy)
    assert not said
    assert mended.decode(mended.encode(TEXT).ids) == TEXT


def test_dna_split_at_white_space_is_warned_of(tmp_path):
    _, said = trained(tmp_path, DNA, pre_tokenizer="WhitespaceSplit")
    assert "between tokens" in said
    assert "byte_fallback" in said


@pytest.mark.parametrize(
    ("name", "corpus", "texts"),
    [
        ("dna", DNA, ["ACGTTGCAAGGTCCATGN", "acgtRYNN\nAC GT", "ACGT" * 200]),
        ("smiles", SMILES, ["C[C@@H](Cl)C(=O)[O-].[Na+]", "F/C=C\\Br\nC%12[235U]"]),
    ],
)
def test_the_recipes_for_sequences_round_trip(tmp_path, name, corpus, texts):
    tokenizer, said = trained(tmp_path, corpus, CONFIGS / f"{name}.yaml", vocab_size=400)
    assert not said
    assert [tokenizer.decode(tokenizer.encode(text).ids) for text in texts] == texts
    assert len(tokenizer.encode(corpus[0]).ids) < len(corpus[0]) / 2


@pytest.mark.parametrize("name", [*PRESET_NAMES, "custom-pipeline"])
def test_presets_give_no_warning(name):
    assert list(round_trip_warnings(resolve(load(CONFIGS / f"{name}.yaml")))) == []
