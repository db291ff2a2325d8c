"""`Tokenizer`: encoding and decoding, and loading from other programs' vocabulary files."""

import os

from isotok.tokenizer.arrays import EncodedArrays
from isotok.tokenizer.result import EncodingResult, Token
from isotok.tokenizer.tokenizer import Tokenizer

__all__ = ["EncodedArrays", "EncodingResult", "Token", "Tokenizer"]

TokenizerLike = Tokenizer | str | os.PathLike[str]


def as_tokenizer(tokenizer: TokenizerLike) -> Tokenizer:
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer.load(tokenizer)
