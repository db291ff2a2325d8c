"""Using what was trained."""

from isotok.tokenizer.result import EncodingResult, Token
from isotok.tokenizer.tokenizer import Tokenizer

__all__ = ["EncodingResult", "Token", "Tokenizer"]
