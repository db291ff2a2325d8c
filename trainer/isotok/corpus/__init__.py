"""Reads corpora: `plan` cuts sources into shards, and `read` gives the documents of a shard.

A file passes through `listing`, `planning`, `input_file` (decompression and encoding), `detection`
and a reader in `formats`. Its documents then pass through `document_filter`, in `batches`.
"""

from isotok.corpus.batches import Batch
from isotok.corpus.planning import Corpus, plan
from isotok.corpus.reading import read
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import Shard

__all__ = ["Batch", "Corpus", "ReadReport", "Shard", "plan", "read"]
