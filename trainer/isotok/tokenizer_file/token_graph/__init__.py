"""How a model makes each of its tokens, and what would take a token's place if it went."""

from isotok.tokenizer_file.token_graph.bpe import Bpe
from isotok.tokenizer_file.token_graph.graph import TokenGraph
from isotok.tokenizer_file.token_graph.unigram import Unigram
from isotok.tokenizer_file.token_graph.words import WordLevel, WordPiece

__all__ = ["Bpe", "TokenGraph", "Unigram", "WordLevel", "WordPiece"]
