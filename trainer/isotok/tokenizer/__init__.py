"""`Tokenizer`: encoding and decoding, and loading from other programs' vocabulary files."""

from isotok.tokenizer.arrays import EncodedArrays
from isotok.tokenizer.result import EncodingResult, Token
from isotok.tokenizer.tokenizer import Tokenizer

__all__ = ["EncodedArrays", "EncodingResult", "Token", "Tokenizer"]
