"""The Unigram model (Kudo, 2018): start from many pieces, and prune down to each size."""

from isotok.models.unigram.trainer import learn, memory_needed

__all__ = ["learn", "memory_needed"]
