"""Measures tokenizers on text: compression, round trips, and the use of the vocabulary."""

from isotok.evaluate.evaluating import evaluate
from isotok.evaluate.report import Report

__all__ = ["Report", "evaluate"]
