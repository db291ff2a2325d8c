"""How a model makes each of its tokens, and what would take a token's place if it went."""

from isotok.tokenizer.token_graph.bpe import Bpe
from isotok.tokenizer.token_graph.graph import TokenGraph
from isotok.tokenizer.token_graph.unigram import Unigram
from isotok.tokenizer.token_graph.words import WordLevel, WordPiece

__all__ = ["Bpe", "TokenGraph", "Unigram", "WordLevel", "WordPiece"]
