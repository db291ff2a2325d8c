"""Byte-pair encoding, and WordPiece, which is the same with a prefix and no list of merges."""

from isotok.models.bpe.plain import learn, memory_needed

__all__ = ["learn", "memory_needed"]
