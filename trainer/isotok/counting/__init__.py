"""Counting: documents in, the summed count of each word out."""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.counts_writer import write_counts_file
from isotok.counting.dataflow import count

__all__ = ["Counts", "count", "overflow_errors", "write_counts_file"]
