"""Regular expressions, with the meaning that Oniguruma, the engine of `tokenizers`, gives them."""

from isotok.text.patterns.pattern import Pattern

__all__ = ["Pattern"]
