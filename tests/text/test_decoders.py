import json
import random

import pytest
from tokenizers import Regex
from tokenizers import decoders as de

from isotok.text.decoders import build_decoder
from isotok.text.specs import complete

TOKENS = [
    *["a", "##b", "##", "▁", "▁▁c▁d", "e</w>", "</w>f", ".", "n't", "' s", "do not", "'re", "?"],
    *["<0x41>", "<0xC3>", "<0xa9>", "<0xFF>", "<0xZZ>", "Ġg", "Ã", "©", "Ġ 你", "<pad>", "|"],
    "   h   ",
]
DECODERS = [
    de.ByteLevel(),
    de.ByteFallback(),
    de.Fuse(),
    de.WordPiece(),
    de.WordPiece("▁", cleanup=False),
    de.BPEDecoder(),
    de.CTC(),
    de.CTC("a", ".", cleanup=False),
    *(de.Metaspace(prepend_scheme=scheme) for scheme in ("always", "first", "never")),
    de.Replace("▁", r"\1"),
    de.Replace(Regex(r"\A##|\s+\z"), "_"),
    de.Strip(" ", 1, 2),
    de.Sequence([de.Replace("▁", " "), de.ByteFallback(), de.Fuse(), de.Strip(" ", 1, 0)]),
    de.Sequence([de.ByteFallback(), de.Sequence([de.WordPiece()])]),
]


@pytest.mark.parametrize("theirs", DECODERS, ids=lambda decoder: type(decoder).__name__)
def test_random_tokens_decode_as_in_tokenizers(theirs):
    ours = build_decoder(complete("decoder", json.loads(theirs.__getstate__())))
    dice = random.Random(0)
    for _ in range(300):
        tokens = dice.choices(TOKENS, k=dice.randint(1, 7))
        assert ours(tokens) == theirs.decode(tokens), tokens
    assert ours([]) == ""
