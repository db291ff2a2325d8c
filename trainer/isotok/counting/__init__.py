"""Documents to one word table."""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.dataflow import count
from isotok.counting.groups import plan_parallel_text, with_groups

__all__ = ["Counts", "count", "overflow_errors", "plan_parallel_text", "with_groups"]
