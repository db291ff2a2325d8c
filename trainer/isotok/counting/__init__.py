"""Counting: documents in, the summed count of each word out.

`min_documents` applies to tokens and not to words, so it is in `training.min_documents`.
"""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.counts_writer import write_counts_file
from isotok.counting.dataflow import count

__all__ = ["Counts", "count", "overflow_errors", "write_counts_file"]
