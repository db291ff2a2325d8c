"""The Unigram model (Kudo, 2018): start from many pieces, and prune down to each size."""
