"""A word table to a vocabulary."""
