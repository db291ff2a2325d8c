"""Text to words, with the meaning that tokenizer.json gives each normalizer and pre-tokenizer."""

from isotok.text.added import AddedToken
from isotok.text.counter import WordCounter
from isotok.text.pipeline import Aligned, Pipeline, Segments

__all__ = ["AddedToken", "Aligned", "Pipeline", "Segments", "WordCounter"]
