"""Documents to one word table."""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.dataflow import count

__all__ = ["Counts", "count", "overflow_errors"]
