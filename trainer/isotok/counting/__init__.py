"""Documents to one word table."""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.dataflow import count
from isotok.counting.groups import parity_groups, plan_parallel_text

__all__ = ["Counts", "count", "overflow_errors", "parity_groups", "plan_parallel_text"]
