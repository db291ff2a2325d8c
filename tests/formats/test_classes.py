"""The table of transformers' classes agrees with what `tokenizer_file` assumes of them."""

from isotok.formats.transformers.classes import CLASSES
from isotok.tokenizer_file.tokenizer_config import mask_with_space


def test_the_classes_with_robertas_mask():
    for family, known in CLASSES.items():
        mask = mask_with_space({"tokenizer_class": f"{family}TokenizerFast"})
        assert (mask == "<mask>") == (known.roles.get("mask") == "<mask>"), family
