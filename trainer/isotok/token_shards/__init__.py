"""`tokenize`: a corpus as shards of token ids, for pretraining."""

from isotok.token_shards.options import ShardOptions
from isotok.token_shards.tokenizing import Tokenizing, output_path, run_tokenizing, tokenize

__all__ = ["ShardOptions", "Tokenizing", "output_path", "run_tokenizing", "tokenize"]
