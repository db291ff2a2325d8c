"""Documents to one word table."""

from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.dataflow import count
from isotok.counting.parity import check_parity, parity_groups, plan_parallel_text
from isotok.counting.sampling import TablePlan, plan_table
from isotok.counting.saving import write_counts_file
from isotok.counting.sharding import choose_sharding

__all__ = [
    "Counts",
    "TablePlan",
    "check_parity",
    "choose_sharding",
    "count",
    "overflow_errors",
    "parity_groups",
    "plan_parallel_text",
    "plan_table",
    "write_counts_file",
]
