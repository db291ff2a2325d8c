"""Reads corpora: `plan` cuts sources into shards, and `read` gives the documents of a shard."""

from isotok.corpus.batches import Batch
from isotok.corpus.planning import Corpus, plan
from isotok.corpus.reading import read
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import Shard

__all__ = ["Batch", "Corpus", "ReadReport", "Shard", "plan", "read"]
