"""A vocabulary is unspelled at once just as its tokens are one by one."""

import random

from isotok.common.byte_level import spell, unspell
from isotok.tokenizer_file.spellings import unspell_all


def test_all_tokens_agree_with_each():
    dice = random.Random(0)
    raws = [dice.randbytes(dice.randrange(5)) for _ in range(500)]
    tokens = [spell(raw) + dice.choice(["", "", " ", "中", "😀", "ń"]) for raw in raws]
    assert unspell_all(tokens) == [unspell(token) or token.encode() for token in tokens]
    assert unspell_all([]) == []
