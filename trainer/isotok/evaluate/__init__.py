"""Judging what was trained."""
