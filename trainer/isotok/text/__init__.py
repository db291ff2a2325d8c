"""The steps around a model: normalizers, pre-tokenizers, post-processors and decoders.

Each step has the meaning that `tokenizers` gives it in a tokenizer.json.
"""

from isotok.text.added import AddedToken
from isotok.text.counter import WordCounter
from isotok.text.pipeline import Aligned, Pipeline, ReadingPipeline, Segments

__all__ = ["AddedToken", "Aligned", "Pipeline", "ReadingPipeline", "Segments", "WordCounter"]
