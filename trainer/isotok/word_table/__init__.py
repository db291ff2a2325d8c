"""The word table: summed counts become the weighted, ordered words that a learner sees."""

from isotok.word_table.parity import check_parity, parity_groups, plan_parallel_text
from isotok.word_table.planning import TablePlan, plan_table
from isotok.word_table.sharding import choose_sharding

__all__ = [
    "TablePlan",
    "check_parity",
    "choose_sharding",
    "parity_groups",
    "plan_parallel_text",
    "plan_table",
]
