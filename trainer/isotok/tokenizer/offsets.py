"""Each token's place in the text as it was given."""

from itertools import pairwise

from isotok.artifact.loaded import Loaded
from isotok.strings import Strings
from isotok.tokenizer.result import Token


def locate(loaded: Loaded, text: str, add_special: bool, parse_special: bool) -> tuple[Token, ...]:
    pieces = list(loaded.pipeline.aligned(text, parse_special))
    flat, first = loaded.encoder.locate(Strings.of(piece.text for piece in pieces))
    rows, values = flat.reshape(-1, 3).tolist(), loaded.lexicon.tokens
    tokens = []
    for piece, (low, high) in zip(pieces, pairwise(first.tolist()), strict=True):
        spans = [span for c, span in zip(piece.text, piece.spans, strict=True) for _ in c.encode()]
        for id, begin, end in rows[low:high]:
            start, stop = spans[begin][0], spans[end - 1][1]
            tokens.append(Token(id, values[id], start, stop - start))
    return tuple(tokens)
