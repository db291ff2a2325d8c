"""Regular expressions, with the meaning that the loader's engine, Oniguruma, gives them."""

from isotok.text.patterns.pattern import Pattern

__all__ = ["Pattern"]
