"""Judging what was trained."""

from isotok.evaluate.evaluating import evaluate
from isotok.evaluate.report import Report

__all__ = ["Report", "evaluate"]
